import { paceTrials } from "../paced-trials";
import { runTrials } from "../trials";
import type { Experiment } from ".";
import { watchPressure } from "./compute-pressure";
import { experimentSeries } from "./series";

/** The plan's own load, kept up for a fixed time. */
export const soak: Experiment = async (rig, { soak_us }) => {
  if (!soak_us) return;
  const { load } = rig.run;
  const series = experimentSeries(rig, "soak");
  series.facts.soak_us = soak_us;
  const plan = { series, trials: Infinity, histogramOnly: true };
  const stopWatching = watchPressure(series.facts);
  try {
    if (load.kind === "closed") await runTrials(rig, { ...plan, cap_ms: soak_us / 1000 });
    else await paceTrials(rig, load, soak_us / 1000)(plan);
  } finally {
    stopWatching();
  }
};
