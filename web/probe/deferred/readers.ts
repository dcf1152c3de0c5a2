import { describeCompile } from "../compiles";
import { describeFetch, fileName, observeResources, WATCHED_FILES } from "../resources";
import type { Sink } from "../sink";
import type { CompileCall } from "../wasm";
import { hookMeasures } from "./measures";

const FETCH_STAGES: Record<string, string> = { wasm: "wasm", whl: "wheel", zip: "runtime" };

/** What reads the browser's own records. It keeps them, so a late start misses nothing. */
export interface Readers {
  compile(call: CompileCall): void;
  measures(...names: string[]): void;
}

export function createReaders(sink: Sink): Readers {
  // By file name, so that it cannot grow with query strings.
  const downloadEnds = new Map<string, number>();
  const flush = observeResources((entry) => {
    const module = fileName(entry.name);
    if (!WATCHED_FILES.test(module)) return;
    const kind = FETCH_STAGES[module.replace(/.*\./, "")] ?? "model";
    if (kind === "wasm") downloadEnds.set(module, entry.responseEnd);
    const seen = describeFetch(`${kind}.fetch`, entry);
    const { cache } = seen.labels;
    seen.labels.start = cache === "network" ? "cold" : cache === "unknown" ? cache : "warm";
    // Status 0 is a broken connection, except for a preload without CORS.
    const broke = entry.responseStatus === 0 && entry.initiatorType === "fetch";
    sink.end({ ...seen, failed: broke || entry.responseStatus >= 400 });
  });
  return {
    measures: hookMeasures(sink),
    compile(call) {
      flush();
      const seen = describeCompile(call, (url) => downloadEnds.get(fileName(url)));
      // Not the message, which may quote a URL with its query string.
      sink.end({ ...seen, detail: call.error?.name });
    },
  };
}
