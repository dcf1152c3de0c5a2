// How much of a Pyodide app's start-up does a trace show in the snippet's two files?
import type { Page } from "@playwright/test";
import { withFreshPage } from "./support/browser";
import { publish } from "./support/figure";
import { median } from "./support/medians";
import { withSite } from "./support/site";

const VISITS = 5;
const OURS = /\/tailmark(-context)?\.js$/;
const CATEGORIES = ["devtools.timeline", "v8", "disabled-by-default-v8.cpu_profiler"];

interface ProfileNode {
  id: number;
  parent?: number;
  callFrame: { url?: string };
}

interface TraceEvent {
  name: string;
  pid: number;
  id?: string;
  dur?: number;
  args: {
    fileName?: string;
    data?: {
      url?: string;
      timeDeltas?: number[];
      cpuProfile?: { nodes?: ProfileNode[]; samples?: number[] };
    };
  };
}

/** Samples whose innermost script is ours: the browser's functions that we call count as ours. */
function running_us(events: TraceEvent[]): number {
  const owners = new Map<string, boolean>();
  let total_us = 0;
  for (const { name, pid, id, args } of events) {
    if (name !== "ProfileChunk") continue;
    const { nodes = [], samples = [] } = args.data?.cpuProfile ?? {};
    const key = (node?: number): string => `${pid} ${id} ${node}`;
    for (const node of nodes) {
      const { url } = node.callFrame;
      owners.set(key(node.id), url ? OURS.test(url) : Boolean(owners.get(key(node.parent))));
    }
    samples.forEach((node, at) => {
      if (owners.get(key(node))) total_us += args.data?.timeDeltas?.[at] ?? 0;
    });
  }
  return total_us;
}

/** A script is parsed and compiled before it has a frame to sample. */
const compiling_us = (events: TraceEvent[]): number =>
  events
    .filter(({ name }) => /^v8\.(compile|compileModule|parseOnBackground)$/.test(name))
    .filter(({ args }) => OURS.test(args.data?.url ?? args.fileName ?? ""))
    .reduce((total, { dur = 0 }) => total + dur, 0);

async function traceVisit(page: Page, url: string) {
  const browser = page.context().browser();
  await browser?.startTracing(page, { categories: CATEGORIES });
  const [message] = await Promise.all([
    page.waitForEvent("console", (one) => one.text().startsWith("ready ")),
    page.goto(url, { waitUntil: "commit" }),
  ]);
  const events: TraceEvent[] = JSON.parse(String(await browser?.stopTracing())).traceEvents;
  const [, ready_ms, delivered] = message.text().split(" ");
  const [running, compiling] = [running_us(events), compiling_us(events)];
  if (delivered !== "true" || !running || !compiling) {
    throw new Error(`Delivered: ${delivered}. Traced: ${running} µs and ${compiling} µs.`);
  }
  return { startup_ms: Number(ready_ms), own_ms: (running + compiling) / 1000 };
}

await withSite("", async ({ url, manifest }) => {
  const query = new URLSearchParams({ pyodide: url + manifest.runtimes.pyodide });
  const visits = [];
  // The first is not counted: a cold server would lengthen the start-up, in our favour.
  for (let at = 0; at <= VISITS; at++) {
    const visit = await withFreshPage((page) => traceVisit(page, `${url}tagged.html?${query}`));
    if (at) visits.push(visit);
  }
  const unit = " ms";
  publish({ name: "start-up, median", value: median(visits.map((one) => one.startup_ms)), unit });
  publish({ name: "the snippet, median", value: median(visits.map((one) => one.own_ms)), unit });
  const shares = visits.map(({ own_ms, startup_ms }) => (100 * own_ms) / startup_ms);
  const [lowest, highest] = [Math.min(...shares).toFixed(2), Math.max(...shares).toFixed(2)];
  const note = `median of ${VISITS} visits, ${lowest} to ${highest}`;
  publish({ name: "the snippet's share", value: median(shares), unit: "%", most: 1, note });
});
