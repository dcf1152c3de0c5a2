import { describeFetch, fileName, observeResources, WATCHED_FILES } from "../probe/resources";
import type { SeenFile } from "./protocol";

export const describeFile = (entry: PerformanceResourceTiming): SeenFile => ({
  url: entry.name,
  watched: entry.entryType === "resource" && WATCHED_FILES.test(fileName(entry.name)),
  start_ms: performance.timeOrigin + entry.startTime,
  duration_ms: entry.responseEnd - entry.startTime,
  facts: describeFetch("", entry).facts,
});

/** Every download of this thread. Returns the call that delivers those still held back. */
export const observeFiles = (onFile: (file: SeenFile) => void): (() => void) =>
  observeResources((entry) => onFile(describeFile(entry)));
