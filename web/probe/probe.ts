import { hookDownloads } from "./hooks/downloads";
import { hookMeasures } from "./hooks/measures";
import { hookOrt } from "./hooks/ort";
import { hookPyodide } from "./hooks/pyodide";
import { safely } from "./safely";
import type { Sink } from "./sink";
import { createStages } from "./stages";
import type { Probe } from "./types";

/** Starts watching this thread, page or worker, and gives the calls that both have. */
export function createProbe(sink: Sink): Probe {
  const stages = createStages(sink);
  const measures = hookMeasures(sink);
  safely(() => hookDownloads(sink));
  return {
    ...stages,
    ...hookOrt(sink, stages),
    pyodide: hookPyodide(sink, stages),
    measures: (...names) => safely(() => measures(...names)),
    deadline: (...given) => safely(() => sink.deadline(...given)),
  };
}
