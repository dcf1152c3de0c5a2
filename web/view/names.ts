import type { Stage } from "../documents";
import { lookUp, present } from "./dom";

type Labels = Stage["labels"];

const STAGE_TITLES: Record<string, string> = {
  "page.load": "Load the page",
  "pyscript.load": "Load PyScript",
  "pyscript.init": "Set up PyScript",
  "pyodide.init": "Start Python",
  "runtime.fetch": "Download",
  "wasm.fetch": "Download",
  "other.fetch": "Download",
  "wasm.compile": "Compile",
  "wheel.fetch": "Download",
  "wheel.install": "Install",
  "wheel.import": "Import",
  "package.load": "Load a package",
  "cache.read": "Read from the cache",
  "cache.write": "Write to the cache",
  "tailmark.setup": "Set up Tailmark",
  "runtime.load": "Load ONNX Runtime",
  "model.fetch": "Download the model",
  "model.load": "Load the model",
  "session.create": "Prepare the model",
  "step.load": "Load a step",
  "inputs.create": "Make the inputs",
  "inference.first": "First run",
  first_result: "Time to first result",
  "inference.warmup": "Warm-up",
  inference: "Steady state",
  request: "Whole request",
  "request.queue": "Waiting to start",
  "request.unaccounted": "Unaccounted",
  "onmiss.lateness": "Delay of onMiss",
};

/** An app's own stages keep the names that it gave them. */
export function stageTitle(name: string): string {
  return lookUp(STAGE_TITLES, name) ?? name;
}

/** Beside a request's other parts, which are as steady, "Steady state" would not tell it apart. */
export function rowTitle({ name, role }: Stage): string {
  return name === "inference" && role === "part" ? name : stageTitle(name);
}

export function candidateName(labels: Labels): string {
  const { model, backend, threads, batch } = labels;
  return present([
    present([model, backend]).join(" on "),
    threads && `threads ${threads}`,
    batch && `batch ${batch}`,
  ]).join(", ");
}

const IN_CANDIDATE_NAME = ["model", "backend", "threads", "batch"];

/** Whom a table is about: a candidate, a kind of visit, or an app's own labels. */
export function ownerName(labels: Labels): string {
  const rest = Object.entries(labels)
    .filter(([key]) => ![...IN_CANDIDATE_NAME, "model_hash", "shape"].includes(key))
    .map(([key, value]) => (key === "visit" ? `${value} visits` : `${key} ${value}`));
  return present([candidateName(labels), ...rest]).join(", ");
}

/** The labels that tell a stage from its peers; all that they share is left out. */
export function distinction(stage: Stage, peers: Stage[]): string {
  const differs = (key: string) =>
    peers.some(
      (peer) =>
        (key in peer.labels || peer.name === stage.name) && peer.labels[key] !== stage.labels[key],
    );
  return Object.entries(stage.labels)
    .filter(([key]) => key === "backend" || key === "stage" || differs(key))
    .map(([key, value]) => {
      if (key === "overflow") return "other labels";
      return key === "threads" || key === "batch" ? `${key} ${value}` : value;
    })
    .join(", ");
}

export function seriesName(stage: Stage, peers: Stage[]): string {
  const labels = distinction(stage, peers);
  const sameStage = peers.every((peer) => peer.name === stage.name);
  const title = rowTitle(stage) + (stage.role === "mark" ? " (mark)" : "");
  return sameStage && labels ? labels : present([title, labels]).join(", ");
}
