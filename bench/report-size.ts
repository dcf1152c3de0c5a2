// How large is the default report, with both backends, and how long does the default survey take?
import { gzipSync } from "node:zlib";
import { type Survey, survey } from "./support/browser";
import { publish } from "./support/figure";
import { withSite } from "./support/site";

const MANY_TRIALS = 100_000;
// The raised time cap, over what wasm should need. A software adapter uses all of it.
const CAP_MARGIN = 1.5;

function publishSizes({ posted, inference }: Survey, trials: number): void {
  const [wasm, webgpu] = [inference("wasm").count, inference("webgpu").count];
  const at = `${trials.toLocaleString("en")} trials`;
  const note = `WebGPU reached ${webgpu}`;
  publish({ name: `${at}: done on wasm`, value: wasm, unit: "", least: trials, note });
  publish({ name: `${at}: raw`, value: Buffer.byteLength(posted) / 1000, unit: " KB", most: 32 });
  publish({ name: `${at}: gzipped`, value: gzipSync(posted).length / 1000, unit: " KB", most: 8 });
}

const wasm = await withSite("", async ({ url }) => {
  const { verdict_ms, inference } = await survey(url);
  const note = `${inference("wasm").count} trials on wasm, ${inference("webgpu").count} on WebGPU`;
  publish({ name: "default survey", value: verdict_ms / 1000, unit: " s", most: 60, note });
  publishSizes(await survey(`${url}?trials=300`), 300);
  return inference("wasm");
});

const cap_s = Math.ceil((wasm.sum_us / wasm.count / 1e6) * MANY_TRIALS * CAP_MARGIN);
publish({ name: "time cap for the long run", value: cap_s, unit: " s" });
await withSite(`trials = ${MANY_TRIALS}\ntime_cap = "${cap_s}s"`, async ({ url }) => {
  publishSizes(await survey(url, (3 * cap_s + 120) * 1000), MANY_TRIALS);
});
