import { paceTrials, type RunPaced } from "./paced-trials";
import { partsCounter } from "./request-parts";
import { type Rig, seriesOf } from "./rig";
import { runTrials } from "./trials";

// Warm-up may take this share of the time cap, on top of it.
const WARMUP_SHARE = 0.25;

// A rig's schedule, and any queue, runs on from one round to the next.
const schedules = new WeakMap<Rig, RunPaced>();

export async function warmUp(rig: Rig): Promise<void> {
  const { warmup, time_cap_us } = rig.context.manifest.plan;
  if (!warmup) return;
  const cap_ms = (time_cap_us / 1000) * WARMUP_SHARE;
  await runTrials(rig, { series: seriesOf(rig, "inference.warmup"), trials: warmup, cap_ms });
}

/** One of the steady state's `rounds`, from 1. Each has its share of the trials and the time cap. */
export async function runRound(rig: Rig, round: number, rounds: number): Promise<void> {
  const { run, context } = rig;
  const series = seriesOf(rig, run.stage);
  series.planned = run.trials;
  Object.assign(series.facts, rig.facts);
  const cap_ms = context.manifest.plan.time_cap_us / 1000;
  const plan = {
    series,
    trials: Math.ceil((run.trials * round) / rounds),
    onTrial: run.stage === "request" ? partsCounter(rig, series) : undefined,
  };
  if (run.load.kind === "closed") await runTrials(rig, { ...plan, cap_ms: cap_ms / rounds });
  else {
    const runPaced = schedules.get(rig) ?? paceTrials(rig, run.load, cap_ms);
    schedules.set(rig, runPaced);
    await runPaced(plan, round / rounds);
  }
  if (round === rounds && series.count + series.failed < run.trials)
    series.facts.time_capped = true;
}
