// What a plan's [experiments] table can ask for. Each is one file here, and one line below.
import type { Experiments } from "../../documents";
import { Stopped, toFailure } from "../failure";
import { type Rig, seriesOf } from "../rig";
import { Recorded } from "../visit";
import { contention } from "./contention";
import { idle } from "./idle";
import { mainThread } from "./main-thread";
import { maxRate } from "./max-rate";
import { profile } from "./profile";
import { soak } from "./soak";
import { sweep } from "./sweep";

/** Does nothing unless the plan asks for it, and leaves the rig as it found it. */
export type Experiment = (rig: Rig, asked: Experiments) => Promise<void>;

// In the order run: those that heat the device or may exhaust it come last.
const EXPERIMENTS: Experiment[] = [idle, profile, sweep, mainThread, contention, maxRate, soak];

/** After the steady state, so that none can disturb the verdict. */
export async function runExperiments(rig: Rig): Promise<void> {
  const { visit, manifest } = rig.context;
  for (const experiment of EXPERIMENTS) {
    try {
      await experiment(rig, manifest.plan.experiments);
    } catch (error) {
      if (error instanceof Stopped || error instanceof Recorded) throw error;
      const { code, message } = toFailure(error, "experiment_failed");
      visit.fail("experiment_failed", message, seriesOf(rig, rig.run.stage));
      // The worker is still busy with it, or gone.
      if (code === "timeout" || code === "worker_crashed") return;
    }
  }
}
