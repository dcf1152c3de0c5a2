// How late does the pacer start a request, beside a loop that never sleeps?
import type { Lateness } from "./pages/pacer-worker";
import { withFreshPage } from "./support/browser";
import { publish } from "./support/figure";
import { median } from "./support/medians";
import { withSite } from "./support/site";

function inWorker(): Promise<Lateness> {
  const worker = new Worker("pacer-worker.js", { type: "module" });
  worker.postMessage(null);
  return new Promise<Lateness>((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
  }).finally(() => worker.terminate());
}

const p99 = (values: number[]): number =>
  values.toSorted((a, b) => a - b)[Math.ceil((values.length * 99) / 100) - 1] as number;

await withSite("", ({ url }) =>
  withFreshPage(async (page) => {
    await page.goto(`${url}blank.html`);
    const { pacer, spin } = await page.evaluate(inWorker);
    const unit = " ms";
    const note = `${pacer.length} requests at 100 a second`;
    publish({ name: "pacer: median lateness", value: median(pacer), unit, most: 0.25, note });
    publish({ name: "bare spin loop: median lateness", value: median(spin), unit });
    publish({ name: "pacer: p99 lateness", value: p99(pacer), unit });
    publish({ name: "bare spin loop: p99 lateness", value: p99(spin), unit });
  }),
);
