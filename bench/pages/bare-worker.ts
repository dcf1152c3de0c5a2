import type * as Ort from "onnxruntime-web";

type Job = Record<"ort" | "model" | "shape" | "warmup" | "trials", string> & {
  input: Float32Array;
};

self.onmessage = async ({ data: job }: MessageEvent<Job>) => {
  const ort: typeof Ort = await import(job.ort);
  const session = await ort.InferenceSession.create(job.model, { executionProviders: ["wasm"] });
  const tensor = new ort.Tensor(job.input, job.shape.split("×").map(Number));
  const feeds = { [session.inputNames[0] as string]: tensor };
  // The first run, then the warm-up.
  for (let at = 0; at <= Number(job.warmup); at++) await session.run(feeds);
  const durations_ms = new Float64Array(Number(job.trials));
  for (let at = 0; at < durations_ms.length; at++) {
    const start_ms = performance.now();
    await session.run(feeds);
    durations_ms[at] = performance.now() - start_ms;
  }
  self.postMessage(durations_ms);
};
