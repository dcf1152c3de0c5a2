import type { Series } from "../documents";
import { toMicroseconds } from "../probe/series";
import type { Block } from "./ort/protocol";
import { type Rig, seriesOf } from "./rig";

/** Counts the parts of each completed request, beside its total. */
export function partsCounter(rig: Rig, _request: Series): (block: Block, at: number) => void {
  const add = (name: string, duration_ms: number): void => {
    const series = seriesOf(rig, name);
    series.parent = "request";
    rig.context.visit.addSample(series, toMicroseconds(duration_ms));
  };
  return ({ intended_ms, starts_ms, ends_ms }, at) => {
    const start_ms = starts_ms[at] as number;
    if (intended_ms) add("request.queue", start_ms - (intended_ms[at] as number));
    add("inference", (ends_ms[at] as number) - start_ms);
  };
}
