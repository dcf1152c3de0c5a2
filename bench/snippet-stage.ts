// What does recording one stage cost, beside two clock reads and an OpenTelemetry span?
import { withFreshPage } from "./support/browser";
import { publish } from "./support/figure";
import { median } from "./support/medians";
import { bundleWithPeers } from "./support/peers";
import { withSite } from "./support/site";

const WARMUP_ROUNDS = 10;
const ROUNDS = 100;
const CALLS = 5000;
// The batch processor's own batch. A longer run without a pause would make it drop spans.
const CALLS_BETWEEN_PAUSES = 500;

// Its exporter only counts. Serialising is a contender of its own, and sending is left out.
const OPENTELEMETRY = `
  import { BatchSpanProcessor, WebTracerProvider } from "@opentelemetry/sdk-trace-web";
  import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
  window.batch = [];
  window.serialise = () => JsonTraceSerializer.serializeRequest(batch.splice(0)).length;
  window.exported = 0;
  const exporter = {
    export(spans, done) { window.exported += spans.length; done({ code: 0 }); },
    async shutdown() {},
  };
  window.provider = new WebTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] });
  window.tracer = provider.getTracer("bench");`;

const LABELS = `{ model: "small", kind: at & 1 ? "text" : "image" }`;
const CONTENDERS = {
  "two clock reads": "const start = performance.now(); total += performance.now() - start",
  span: `tracer.startSpan("predict").end()`,
  "span with attributes": `tracer.startSpan("predict", { attributes: ${LABELS} }).end()`,
  "span, serialised": `const span = tracer.startSpan("predict"); span.end();
    if (batch.push(span) === ${CALLS_BETWEEN_PAUSES}) total += serialise()`,
  stage: `tailmark.start("plain").end()`,
  "stage by time()": `tailmark.time("timed", () => at)`,
  "stage with labels": `tailmark.start("labelled", { labels: ${LABELS} }).end()`,
  "stage with a deadline": `tailmark.start("budgeted").end()`,
  "stage with onMiss": `tailmark.start("budgeted", { onMiss() {} }).end()`,
};
type Name = keyof typeof CONTENDERS;
const names = Object.keys(CONTENDERS) as Name[];
const stages = names.filter((name) => name.startsWith("stage"));

// Each has a loop of its own, so that the engine optimises it for that call alone.
const loopOf = (call: string): string => `() => {
  let total = 0;
  const began = performance.now();
  for (let at = 0; at < ${CALLS_BETWEEN_PAUSES}; at++) { ${call}; }
  const took = performance.now() - began;
  window.kept = total;
  return took;
}`;

const MEASURE = `(async () => {
  tailmark.deadline("budgeted", 1000);
  const loops = [${Object.values(CONTENDERS).map(loopOf)}];
  const rounds = [];
  for (let round = 0; round < ${WARMUP_ROUNDS + ROUNDS}; round++) {
    const took_ms = loops.map(() => 0);
    for (let turn = 0; turn < loops.length; turn++) {
      const which = (turn + round) % loops.length;
      for (let calls = 0; calls < ${CALLS}; calls += ${CALLS_BETWEEN_PAUSES}) {
        took_ms[which] += loops[which]();
        await scheduler.yield();
      }
    }
    rounds.push(took_ms);
  }
  await provider.forceFlush();
  const mine = tailmark.report().series.filter((one) => one.name !== "onmiss.lateness");
  return { rounds, exported, counted: mine.reduce((sum, one) => sum + one.count, 0) };
})()`;

const { rounds, exported, counted } = await withSite("", ({ url }) =>
  withFreshPage(async (page) => {
    await page.goto(`${url}blank.html`);
    await page.addScriptTag({ url: `${url}tailmark.js` });
    await page.evaluate(bundleWithPeers(OPENTELEMETRY));
    await page.waitForFunction("tailmark.report().conditions.cores");
    return page.evaluate<{ rounds: number[][]; exported: number; counted: number }>(MEASURE);
  }),
);
const each = (WARMUP_ROUNDS + ROUNDS) * CALLS;
if (exported !== (names.length - stages.length - 1) * each || counted !== stages.length * each) {
  throw new Error(`Not all was recorded: ${exported} spans and ${counted} stages.`);
}

const times_ms = (name: Name): number[] =>
  rounds.slice(WARMUP_ROUNDS).map((round) => round[names.indexOf(name)] as number);
function ratio(over: Name, under: Name): number {
  const below = times_ms(under);
  return median(times_ms(over).map((time, round) => time / (below[round] as number)));
}

for (const name of names) {
  publish({ name, value: Math.round((median(times_ms(name)) / CALLS) * 1e6), unit: " ns" });
}
for (const name of stages) {
  const span = name.includes("labels") ? "span with attributes" : "span";
  // With onMiss a stage also sets and clears a timer, which is more than recording: no target.
  const judged = !name.includes("onMiss");
  const [most, least] = judged ? [2, 5] : [];
  publish({
    name: `${name} / clock reads`,
    value: ratio(name, "two clock reads"),
    unit: "×",
    most,
  });
  publish({ name: `span / ${name}`, value: ratio(span, name), unit: "×", least });
}
publish({ name: "span, serialised / stage", value: ratio("span, serialised", "stage"), unit: "×" });
const ceiling = ratio("span", "two clock reads");
publish({
  name: "span / clock reads",
  value: ceiling,
  unit: "×",
  note: "the most a stage can gain",
});
