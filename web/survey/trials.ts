import type { Labels, Series } from "../documents";
import { now } from "../probe/clock";
import { addFailed, addReading, toMicroseconds } from "../probe/series";
import { Stopped, toFailure } from "./failure";
import { wasHidden } from "./interruptions";
import type { OrtWorker } from "./ort/client";
import type { Block } from "./ort/protocol";
import { writeMeasure } from "./user-timing";
import { Recorded, type Visit } from "./visit";

// The page counts, draws progress and hears the stop button between blocks, never within one.
const BLOCK_MS = 500;
const MOST_TRIALS_IN_A_BLOCK = 50_000;
// The browser never frees User Timing entries.
const MOST_MEASURES = 5000;

export interface TrialsPlan {
  series: Series;
  trials: number;
  cap_ms: number;
  /** Given the time that the remaining trials should take. */
  onBlock(remaining_ms: number): void;
}

/** Runs a fixed number of trials under a fixed time cap. What they show never ends them early. */
export async function runTrials(visit: Visit, worker: OrtWorker, plan: TrialsPlan): Promise<void> {
  const { series } = plan;
  const samples: number[] = [];
  visit.samples.set(series, samples);
  const measures: { start_ms: number; end_ms: number }[] = [];

  function count(block: Block): void {
    const failed = new Set(block.failed);
    block.starts_ms.forEach((start_ms, at) => {
      const end_ms = block.ends_ms[at] as number;
      const trial = worker.onPageClock({ start_ms, end_ms });
      if (block.slept.includes(at) || wasHidden(trial.start_ms, trial.end_ms)) series.interrupted++;
      else if (failed.has(at)) addFailed(series);
      else {
        const duration_us = toMicroseconds(end_ms - start_ms);
        addReading(series, duration_us, visit.recorder.step_us);
        samples.push(duration_us);
        if (measures.length < MOST_MEASURES) measures.push(trial);
      }
    });
    if (failed.size) visit.fail("trial_failed", block.firstError ?? "", series);
  }

  const started_ms = now();
  const trialsLeft = (): number => plan.trials - series.count - series.failed;
  const timeLeft_ms = (): number => started_ms + plan.cap_ms - now();
  try {
    while (trialsLeft() > 0 && timeLeft_ms() > 0) {
      const most = Math.min(trialsLeft(), MOST_TRIALS_IN_A_BLOCK);
      const block = worker.call("runBlock", [most, Math.min(BLOCK_MS, timeLeft_ms())]);
      count(await visit.watched(block, BLOCK_MS));
      const each_ms = (now() - started_ms) / (plan.trials - trialsLeft());
      plan.onBlock(Math.max(0, Math.min(timeLeft_ms(), each_ms * trialsLeft())));
    }
  } catch (error) {
    if (error instanceof Stopped) throw error;
    const failure = toFailure(error, "worker_crashed");
    addFailed(series);
    visit.fail(failure.code, failure.message, series);
    throw new Recorded();
  } finally {
    const labels: Labels = series.labels;
    for (const { start_ms, end_ms } of measures)
      writeMeasure(series.name, labels, start_ms, end_ms);
  }
}
