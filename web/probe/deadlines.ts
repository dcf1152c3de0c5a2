import type { Options, Probe } from "./types";

/** Reads "predict=50ms, request=1.5s". `deadline` itself warns of an entry that makes no sense. */
export function setDeadlines(probe: Pick<Probe, "deadline">, options: Options): void {
  for (const entry of options.deadlines?.match(/[^,\s][^,]*/g) ?? []) {
    const [, stage = entry, amount, unit] = /^(.+?)\s*=\s*([\d.]+)\s*(m?s)\s*$/.exec(entry) ?? [];
    probe.deadline(stage, Number(amount) * (unit === "s" ? 1000 : 1));
  }
}
