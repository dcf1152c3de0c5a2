// Faults to plant in a real survey. Each draws its size from a range that a user could meet.

/** A uniform draw from a range. */
export type Draw = (least: number, most: number) => number;

export interface Planted {
  /** The sizes drawn, for the log. */
  size: string;
  query?: string;
  /** Plan keys, as TOML. */
  plan?: string;
  /** The speed of a link that all downloads share. */
  mbps?: number;
  uncompressed?: boolean;
  /** Response headers to replace; an empty one is removed. */
  headers?(path: string): Record<string, string> | false;
  /** An expression for the extra milliseconds of run number `runs`, warm-up included. */
  stall?: string;
  /** Extra milliseconds of work in creating the session. */
  create_ms?: number;
  /** The step of every clock, in the page and in the worker. */
  clock_step_ms?: number;
  /** The visit that counts is the second. */
  returning?: boolean;
}

const whole = (draw: Draw, least: number, most: number) => Math.round(draw(least, most));
const tenths = (draw: Draw, least: number, most: number) => whole(draw, least * 10, most * 10) / 10;

/** By the code of the finding that names it. */
export const FAULTS: Record<string, (draw: Draw) => Planted> = {
  download_bound(draw) {
    const mbps = whole(draw, 5, 20);
    return { size: `${mbps} Mbit/s`, mbps };
  },
  cpu_bound(draw) {
    const create_ms = whole(draw, 4000, 9000);
    const plan = '[[budget]]\nstage = "first_result"\ndeadline = "6s"';
    return { size: `${create_ms} ms more work, 6 s allowed`, create_ms, plan };
  },
  uncompressed(draw) {
    const mbps = whole(draw, 40, 150);
    return { size: `${mbps} Mbit/s`, mbps, uncompressed: true };
  },
  uncached(draw) {
    const mbps = whole(draw, 40, 150);
    const headers = (path: string) => path.endsWith(".wasm") && { "cache-control": "no-store" };
    return { size: `wasm, at ${mbps} Mbit/s`, mbps, headers, returning: true };
  },
  wasm_not_streamed: () => ({
    size: "the runtime's content type",
    headers: (path) => /ort-.*\.wasm$/.test(path) && { "content-type": "application/octet-stream" },
  }),
  one_thread: () => ({
    size: "no isolation headers",
    headers: () => ({ "cross-origin-opener-policy": "", "cross-origin-embedder-policy": "" }),
  }),
  software_gpu: () => ({
    size: "the software adapter",
    query: "backend=webgpu",
    plan: 'time_cap = "3s"\n',
  }),
  warmup_unfinished(draw) {
    const [runs, extra_ms] = [whole(draw, 60, 300), tenths(draw, 2, 12)];
    return { size: `${runs} runs, +${extra_ms} ms`, stall: `runs < ${runs} ? ${extra_ms} : 0` };
  },
  slow_down(draw) {
    const extra_ms = tenths(draw, 1, 6);
    return { size: `rising to +${extra_ms} ms`, stall: `(runs / 1070) * ${extra_ms}` };
  },
  bursts(draw) {
    const [every, length, extra_ms] = [
      whole(draw, 200, 500),
      whole(draw, 5, 30),
      whole(draw, 10, 30),
    ];
    const stall = `runs % ${every} >= ${every - length} ? ${extra_ms} : 0`;
    return { size: `${length} in ${every}, +${extra_ms} ms`, stall };
  },
  two_modes(draw) {
    const [percent, extra_ms] = [whole(draw, 10, 50), tenths(draw, 1.5, 8)];
    const stall = `(Math.abs(Math.sin(runs) * 1e6) % 100) < ${percent} ? ${extra_ms} : 0`;
    return { size: `${percent}% at +${extra_ms} ms`, stall };
  },
  coarse_timer(draw) {
    const clock_step_ms = whole(draw, 4, 20);
    return { size: `${clock_step_ms} ms steps`, clock_step_ms };
  },
  too_few_trials(draw) {
    const trials = whole(draw, 20, 280);
    return { size: `${trials} trials`, query: `backend=wasm&trials=${trials}` };
  },
};
