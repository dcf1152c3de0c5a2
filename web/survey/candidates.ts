import type { Run } from "../documents";
import { runExperiments } from "./experiments";
import { recordMemory } from "./memory";
import { outputExaminer } from "./outputs";
import type { ProgressMeter } from "./progress";
import { buildRig, type Rig, type RigContext } from "./rig";
import { runRound, warmUp } from "./steady";
import { readWasmMemory } from "./wasm-memory";

/**
 * With one round, each candidate has the device to itself from start to end. With more, all are
 * loaded and then take turns, so that heat and background work fall on them alike.
 */
export async function measureCandidates(
  context: RigContext,
  runs: Run[],
  rounds: number,
  meter: ProgressMeter,
): Promise<void> {
  const { visit } = context;
  const groups = rounds > 1 ? [runs] : runs.map((run) => [run]);
  // Read now, before one candidate's inputs and outputs can grow it for the next.
  const { python_bytes } = readWasmMemory();
  const examineOutputs = outputExaminer(runs.length);
  for (const [at, group] of groups.entries()) {
    meter.beginRun(groups.length - at - 1);
    const rigs = new Set<Rig>();
    /** A rig that fails is out; the others go on. */
    const withEach = async (order: Rig[], work: (rig: Rig) => Promise<void>): Promise<void> => {
      for (const rig of order) {
        if (visit.stopped || (await visit.carryOn(() => work(rig)))) continue;
        rig.worker.close();
        rigs.delete(rig);
      }
    };
    for (const run of group) {
      if (!visit.stopped)
        await visit.carryOn(async () => void rigs.add(await buildRig(context, run)));
    }
    await withEach([...rigs], warmUp);
    for (let round = 1; round <= rounds; round++) {
      const order = round % 2 ? [...rigs] : [...rigs].reverse();
      await withEach(order, (rig) => runRound(rig, round, rounds));
    }
    await withEach([...rigs], (rig) => recordMemory(rig, python_bytes));
    await withEach([...rigs], examineOutputs);
    await withEach([...rigs], runExperiments);
    for (const rig of rigs) rig.worker.close();
  }
}
