import type { Asset, Facts, Labels, Manifest, Run, Series, Step } from "../documents";
import { download, fetchBytes } from "./download";
import { Failure } from "./failure";
import { OrtWorker } from "./ort/client";
import type { Feed, InputSpec } from "./ort/protocol";
import { askPython, type Python } from "./python";
import type { Visit } from "./visit";

const HASH_LABEL_LENGTH = 12;

export interface RigContext {
  visit: Visit;
  python: Python;
  manifest: Manifest;
  /** Dropped files, by the address that the manifest gives them. */
  localFiles: Map<string, File>;
  onFirstResult(end_ms: number): void;
  /** Settles when trials may begin undisturbed. */
  beforeSteadyState(): Promise<void>;
  /** Called between blocks, with the time that the present series still needs. */
  onTrials(remaining_ms: number): void;
}

/** One candidate, loaded into a worker of its own and run once. */
export interface Rig {
  context: RigContext;
  run: Run;
  worker: OrtWorker;
  specs: InputSpec[];
  /** The candidate's, with the model's hash and the input's shape. */
  labels: Labels;
  /** How it runs, for its steady state. */
  facts: Facts;
}

/** What tailmark.browser.inputs answers. A feed's `data` is text, or a position in the buffers. */
interface MadeInputs {
  shape: string;
  facts: Facts;
  samples: (Omit<Feed, "data"> & { data: number | string[] })[][];
}

/** Takes a candidate from nothing to its first result. The caller closes the rig's worker. */
export async function buildRig(context: RigContext, run: Run): Promise<Rig> {
  const { visit, manifest } = context;
  let worker = undefined as OrtWorker | undefined;
  try {
    const runtime = await visit.stage("runtime.load", run.labels, "runtime_load", async () => {
      worker = new OrtWorker(visit.stopping);
      const url = new URL(manifest.runtimes.onnxruntime[run.backend] as string, location.href);
      return worker.call("loadRuntime", [url.href, run.backend, run.threads]);
    });
    if (runtime.unstreamed) {
      const series = visit.recorder.seriesOf("runtime.load", run.labels);
      visit.fail("wasm_not_streamed", runtime.unstreamed, series);
    }
    return await loadModel(context, run, worker as OrtWorker, runtime.facts);
  } catch (error) {
    worker?.close();
    throw error;
  }
}

/** The series with the rig's labels and these. */
export function seriesOf({ context, labels }: Rig, name: string, more: Labels = {}): Series {
  const series = context.visit.recorder.seriesOf(name, { ...labels, ...more });
  if (!series) throw new Failure("report_full", `There is no room for ${name}.`);
  return series;
}

async function loadModel(
  context: RigContext,
  run: Run,
  worker: OrtWorker,
  runtimeFacts: Facts,
): Promise<Rig> {
  const { visit } = context;
  const { file, untrained, external } = run.model;
  for (const seen of worker.takeObservations()) {
    visit.record({ ...seen, labels: { ...seen.labels, ...run.labels }, parent: "runtime.load" });
  }
  if (runtimeFacts.adapter) visit.report.conditions.webgpu_adapter = runtimeFacts.adapter;

  const session = await createSession(context, run, worker);
  const specs = session.inputs;
  const inputs = await visit.stage("inputs.create", run.labels, "inputs_invalid", () =>
    feed({ context, run, worker, specs }, run.step),
  );
  const model_hash = file.sha256.slice(0, HASH_LABEL_LENGTH);
  const labels = { ...run.labels, model_hash, shape: inputs.shape };

  await visit.stage("inference.first", labels, "run_failed", async (stage) => {
    const { starts_ms, ends_ms, firstError } = await worker.call("runBlock", [1, 0]);
    if (firstError !== undefined) throw new Error(firstError);
    const trial = { start_ms: starts_ms[0] as number, end_ms: ends_ms[0] as number };
    Object.assign(stage, worker.onPageClock(trial));
    context.onFirstResult(stage.end_ms);
  });
  const facts = {
    ...runtimeFacts,
    ...session.facts,
    ...inputs.facts,
    model_sha256: file.sha256,
    model_bytes: Object.values(external).reduce((sum, one) => sum + one.bytes, file.bytes),
    untrained,
  };
  return { context, run, worker, specs, labels, facts };
}

async function createSession(
  { visit, localFiles }: RigContext,
  run: Run,
  worker: OrtWorker,
): Promise<{ inputs: InputSpec[]; facts: Facts }> {
  const read = async (asset: Asset, labels: Labels): Promise<Uint8Array<ArrayBuffer>> =>
    (await readLocal(localFiles, asset)) ??
    visit.stage("model.fetch", labels, "model_fetch", (stage) =>
      Promise.race([download(asset.url, stage), visit.stopping]),
    );
  const model = await read(run.model.file, run.labels);
  const external: { path: string; data: Uint8Array<ArrayBuffer> }[] = [];
  for (const [path, asset] of Object.entries(run.model.external)) {
    external.push({ path, data: await read(asset, { ...run.labels, module: path.slice(-100) }) });
  }
  return visit.stage("session.create", run.labels, "session_create", async (stage) => {
    const buffers = [model.buffer, ...external.map(({ data }) => data.buffer)];
    const session = await worker.call("createSession", [model, external], buffers);
    Object.assign(stage, worker.lastCall);
    return session;
  });
}

/** Gives the worker the inputs that `step` describes. */
export async function feed(
  { context, run, worker, specs }: Pick<Rig, "context" | "run" | "worker" | "specs">,
  step: Step,
): Promise<MadeInputs> {
  const { python, manifest, localFiles } = context;
  const real = run.inputs && step.inputs ? await readAsset(localFiles, run.inputs) : undefined;
  const request = { specs, step, seed: manifest.plan.seed };
  const made = askPython<MadeInputs>(python, "make_inputs", request, "inputs_invalid", real);
  const samples = made.value.samples.map((feeds) =>
    feeds.map(({ data, ...tensor }) => ({
      ...tensor,
      data: typeof data === "number" ? (made.buffers[data] as Uint8Array) : data,
    })),
  );
  await worker.call("setInputs", [samples]);
  return made.value;
}

/** Without timing it. */
export const readAsset = async (
  localFiles: Map<string, File>,
  asset: Asset,
): Promise<Uint8Array<ArrayBuffer>> =>
  (await readLocal(localFiles, asset)) ?? fetchBytes(asset.url);

async function readLocal(
  localFiles: Map<string, File>,
  asset: Asset,
): Promise<Uint8Array<ArrayBuffer> | undefined> {
  const file = localFiles.get(asset.url);
  return file && new Uint8Array(await file.arrayBuffer());
}
