import type { Labels } from "../documents";
import { now } from "../probe/clock";

export interface Progress {
  label: string;
  fraction: number;
  remaining_ms: number | null;
}

const DOING: Record<string, string> = {
  "pyscript.load": "Loading PyScript",
  "pyodide.init": "Starting Python",
  "pyscript.init": "Starting Python",
  "wheel.fetch": "Downloading",
  "wheel.install": "Installing",
  "wheel.import": "Importing",
  "runtime.load": "Loading ONNX Runtime for",
  "model.fetch": "Downloading",
  "session.create": "Preparing",
  "package.load": "Installing packages for",
  "step.load": "Loading a step of",
  "inputs.create": "Making inputs for",
  "inference.first": "First run of",
  "inference.warmup": "Warming up",
  "experiment.contention": "Competing with",
  "experiment.main_thread": "Comparing threads for",
  "experiment.startup": "Starting again",
  inference: "Measuring",
  request: "Measuring",
  "experiment.idle": "Idling, then running",
  "experiment.rate": "Finding the highest rate of",
  "experiment.soak": "Soaking",
};
// A guess at one runtime's start, Python's or a backend's, for the estimate alone.
const START_UP_MS = 5000;

/** Estimates the time left. A backend that has not begun is assumed to use its whole time cap. */
export class ProgressMeter {
  private readonly started_ms = now();
  private current: Progress = { label: "Getting ready", fraction: 0, remaining_ms: null };
  private cap_ms?: number;
  private runsAhead = 0;
  private phaseEnd_ms = 0;

  constructor(private readonly show: (progress: Progress) => void) {
    show(this.current);
  }

  /** Python is about to start, with about this many runs to follow. */
  expect(runs: number, cap_ms: number): void {
    this.runsAhead = runs;
    this.cap_ms = cap_ms;
    this.phaseEnd_ms = now() + START_UP_MS;
  }

  beginRun(runsAhead: number): void {
    this.runsAhead = runsAhead;
    this.phaseEnd_ms = now() + START_UP_MS + (this.cap_ms ?? 0);
  }

  stage(name: string, labels: Labels): void {
    // The estimate ends with the steady state, and a full bar must not stand through a soak.
    if (name.startsWith("experiment.")) this.current = { ...this.current, fraction: 0 };
    const what = labels.package ?? (labels.backend && `${labels.model} on ${labels.backend}`);
    this.update([DOING[name] ?? "Getting ready", what].filter(Boolean).join(" "));
  }

  say(label: string): void {
    this.update(label);
  }

  trials(remaining_ms: number): void {
    this.phaseEnd_ms = now() + remaining_ms;
    this.update(this.current.label);
  }

  private update(label: string): void {
    if (this.cap_ms === undefined) return;
    const ahead_ms = this.runsAhead * (START_UP_MS + this.cap_ms);
    const remaining_ms = Math.max(0, this.phaseEnd_ms - now()) + ahead_ms;
    const elapsed_ms = now() - this.started_ms;
    // A bar that slides back looks broken.
    const fraction = Math.max(this.current.fraction, elapsed_ms / (elapsed_ms + remaining_ms));
    this.current = { label, fraction, remaining_ms };
    this.show(this.current);
  }
}
