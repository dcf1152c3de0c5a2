import { type Rig, seriesOf } from "./rig";

/** `pagePython_bytes` stands for Pyodide unless a pipeline has its own, in the rig's worker. */
export async function recordMemory(rig: Rig, pagePython_bytes?: number): Promise<void> {
  const { python_bytes = pagePython_bytes, runtime_bytes } = await rig.context.visit.watched(
    rig.worker.call("readMemory", []),
  );
  const { facts } = seriesOf(rig, rig.run.stage);
  if (python_bytes) facts.python_memory_bytes = python_bytes;
  if (runtime_bytes) facts.runtime_memory_bytes = runtime_bytes;
}
