import type { Asset, Facts, Labels, Manifest, Run } from "../documents";
import { download, fetchBytes } from "./download";
import { Failure } from "./failure";
import { OrtWorker } from "./ort/client";
import type { Feed, InputSpec } from "./ort/protocol";
import { askPython, type Python } from "./python";
import { runTrials } from "./trials";
import type { Visit } from "./visit";

// Warm-up may take this share of the time cap, on top of it.
const WARMUP_SHARE = 0.25;
const HASH_LABEL_LENGTH = 12;

export interface BackendContext {
  visit: Visit;
  python: Python;
  manifest: Manifest;
  /** Dropped files, by the address that the manifest gives them. */
  localFiles: Map<string, File>;
  onFirstResult(end_ms: number): void;
  /** Settles when the steady state may begin. */
  beforeSteadyState(): Promise<void>;
  onTrials(remaining_ms: number): void;
}

/** What tailmark.browser.inputs answers. A feed's `data` is text, or a position in the buffers. */
interface MadeInputs {
  shape: string;
  facts: Facts;
  samples: (Omit<Feed, "data"> & { data: number | string[] })[][];
}

/** Takes one model on one backend from nothing to steady state, in a worker of its own. */
export async function measureBackend(context: BackendContext, run: Run): Promise<void> {
  const { visit, manifest } = context;
  const candidate = { model: run.name, backend: run.backend };
  let worker = undefined as OrtWorker | undefined;
  try {
    const runtime = await visit.stage("runtime.load", candidate, "runtime_load", async () => {
      worker = new OrtWorker(visit.stopping);
      const url = new URL(manifest.runtimes.onnxruntime[run.backend] as string, location.href);
      return worker.call("loadRuntime", [url.href, run.backend, run.threads]);
    });
    if (runtime.unstreamed) {
      const series = visit.recorder.seriesOf("runtime.load", candidate);
      visit.fail("wasm_not_streamed", runtime.unstreamed, series);
    }
    await measureModel(context, run, worker as OrtWorker, runtime.facts);
  } finally {
    worker?.close();
  }
}

async function measureModel(
  context: BackendContext,
  run: Run,
  worker: OrtWorker,
  runtimeFacts: Facts,
): Promise<void> {
  const { visit, manifest } = context;
  const { file, untrained } = run.model;
  const candidate = { model: run.name, backend: run.backend };
  for (const seen of worker.takeObservations()) {
    visit.record({ ...seen, labels: { ...seen.labels, ...candidate }, parent: "runtime.load" });
  }
  if (runtimeFacts.adapter) visit.report.conditions.webgpu_adapter = runtimeFacts.adapter;

  const session = await createSession(context, run, worker, candidate);
  const inputs = await visit.stage("inputs.create", candidate, "inputs_invalid", () =>
    createInputs(context, run, worker, session.inputs),
  );
  const model_hash = file.sha256.slice(0, HASH_LABEL_LENGTH);
  const labels = { ...candidate, model_hash, shape: inputs.shape };

  await visit.stage("inference.first", labels, "run_failed", async (stage) => {
    const { starts_ms, ends_ms, firstError } = await worker.call("runBlock", [1, 0]);
    if (firstError !== undefined) throw new Error(firstError);
    const trial = { start_ms: starts_ms[0] as number, end_ms: ends_ms[0] as number };
    Object.assign(stage, worker.onPageClock(trial));
    context.onFirstResult(stage.end_ms);
  });

  const seriesOf = (name: string) => {
    visit.begin(name, labels);
    const series = visit.recorder.seriesOf(name, labels);
    if (!series) throw new Failure("unknown", "The report is full. List fewer models or packages.");
    return series;
  };
  const cap_ms = manifest.plan.time_cap_us / 1000;
  const { warmup } = manifest.plan;
  if (warmup) {
    const series = seriesOf("inference.warmup");
    const onBlock = (): void => {};
    await runTrials(visit, worker, {
      series,
      trials: warmup,
      cap_ms: cap_ms * WARMUP_SHARE,
      onBlock,
    });
  }
  const series = seriesOf("inference");
  series.planned = run.trials;
  series.facts = {
    ...runtimeFacts,
    ...session.facts,
    ...inputs.facts,
    model_sha256: file.sha256,
    model_bytes: Object.values(run.model.external).reduce(
      (sum, one) => sum + one.bytes,
      file.bytes,
    ),
    untrained,
  };
  await context.beforeSteadyState();
  await runTrials(visit, worker, { series, trials: run.trials, cap_ms, onBlock: context.onTrials });
  if (series.count + series.failed < run.trials) series.facts.time_capped = true;
}

async function createSession(
  { visit, localFiles }: BackendContext,
  run: Run,
  worker: OrtWorker,
  candidate: Labels,
): Promise<{ inputs: InputSpec[]; facts: Facts }> {
  const read = async (asset: Asset, labels: Labels): Promise<Uint8Array<ArrayBuffer>> =>
    (await readLocal(localFiles, asset)) ??
    visit.stage("model.fetch", labels, "model_fetch", (stage) =>
      Promise.race([download(asset.url, stage), visit.stopping]),
    );
  const model = await read(run.model.file, candidate);
  const external: { path: string; data: Uint8Array<ArrayBuffer> }[] = [];
  for (const [path, asset] of Object.entries(run.model.external)) {
    external.push({ path, data: await read(asset, { ...candidate, module: path.slice(-100) }) });
  }
  return visit.stage("session.create", candidate, "session_create", async (stage) => {
    const buffers = [model.buffer, ...external.map(({ data }) => data.buffer)];
    const session = await worker.call("createSession", [model, external], buffers);
    Object.assign(stage, worker.lastCall);
    return session;
  });
}

async function createInputs(
  { python, manifest, localFiles }: BackendContext,
  run: Run,
  worker: OrtWorker,
  specs: InputSpec[],
): Promise<MadeInputs> {
  const real = run.inputs
    ? ((await readLocal(localFiles, run.inputs)) ?? (await fetchBytes(run.inputs.url)))
    : undefined;
  const request = { specs, step: run.step, seed: manifest.plan.seed };
  const made = askPython<MadeInputs>(python, "make_inputs", request, "inputs_invalid", real);
  const samples = made.value.samples.map((feeds) =>
    feeds.map(({ data, ...feed }) => ({
      ...feed,
      data: typeof data === "number" ? (made.buffers[data] as Uint8Array) : data,
    })),
  );
  await worker.call("setInputs", [samples]);
  return made.value;
}

async function readLocal(
  localFiles: Map<string, File>,
  asset: Asset,
): Promise<Uint8Array<ArrayBuffer> | undefined> {
  const file = localFiles.get(asset.url);
  return file && new Uint8Array(await file.arrayBuffer());
}
