import { SLEEP_THRESHOLD_MS } from "../../probe/clock";
import type { Block } from "./protocol";

/**
 * Returns a function that runs trials back to back. Between a trial's two clock reads there is
 * `runOnce` and nothing else; between trials, two stores and a look at the calendar.
 */
export function createTrialLoop(
  runOnce: () => Promise<unknown>,
): (mostTrials: number, longest_ms: number) => Promise<Block> {
  let lead_ms = Date.now() - performance.now();
  return async (mostTrials, longest_ms) => {
    const starts_ms = new Float64Array(mostTrials);
    const ends_ms = new Float64Array(mostTrials);
    const block: Block = { starts_ms, ends_ms, slept: [], failed: [] };
    const until_ms = performance.now() + longest_ms;
    let done = 0;
    let end_ms: number;
    do {
      const start_ms = performance.now();
      try {
        await runOnce();
      } catch (error) {
        block.failed.push(done);
        block.firstError ??= error instanceof Error ? error.message : String(error);
      }
      end_ms = performance.now();
      starts_ms[done] = start_ms;
      ends_ms[done] = end_ms;
      const before_ms = lead_ms;
      lead_ms = Date.now() - end_ms;
      if (lead_ms - before_ms > SLEEP_THRESHOLD_MS) block.slept.push(done);
    } while (++done < mostTrials && end_ms < until_ms);
    return { ...block, starts_ms: starts_ms.slice(0, done), ends_ms: ends_ms.slice(0, done) };
  };
}
