// Does the product's trial loop read the same p50 as a bare `session.run` loop?
import type { Job, Readings } from "./pages/steady-state-worker";
import { withFreshPage } from "./support/browser";
import { publish } from "./support/figure";
import { groupedMedian, median } from "./support/medians";
import { withSite } from "./support/site";

const WITHIN_2_PERCENT = { unit: "×", least: 0.98, most: 1.02 };

function inWorker(job: Job): Promise<Readings> {
  const worker = new Worker("steady-state-worker.js", { type: "module" });
  worker.postMessage(job);
  return new Promise<Readings>((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
  }).finally(() => worker.terminate());
}

await withSite("", ({ url, manifest }) =>
  withFreshPage(async (page) => {
    await page.goto(`${url}blank.html`);
    for (const [name, { file }] of Object.entries(manifest.models)) {
      const job = { ortUrl: url + manifest.runtimes.onnxruntime.wasm, modelUrl: url + file.url };
      const { step_us, durations_us } = await page.evaluate(inWorker, job);
      const p50s_us = (loop: keyof typeof durations_us) =>
        durations_us[loop].map((block) => groupedMedian(block, step_us));
      const bare_us = p50s_us("bare");
      // Round by round: where the machine has two speeds, a pooled p50 jumps between them.
      const overBare = (loop: keyof typeof durations_us) =>
        median(p50s_us(loop).map((p50_us, round) => p50_us / (bare_us[round] as number)));
      publish({
        name: `${name}: p50, Tailmark / bare`,
        value: overBare("product"),
        ...WITHIN_2_PERCENT,
        note: `bare ${median(bare_us).toFixed(1)} µs, ${durations_us.bare.flat().length} trials a loop`,
      });
      // If this one misses, the machine is too noisy for the first to mean anything.
      const control = overBare("control");
      publish({ name: `${name}: p50, bare / bare`, value: control, ...WITHIN_2_PERCENT });
    }
  }),
);
