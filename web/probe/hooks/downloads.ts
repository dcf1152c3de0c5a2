import { now } from "../clock";
import { describeFetch, fileName, observeResources } from "../resources";
import { whenSettled, wrap } from "../safely";
import type { Sink } from "../sink";
import { observeWasm } from "../wasm";

const KINDS = /\.(?:(wasm)|(whl)|(onnx(?:[._]data)?|ort))$|^python_stdlib\.zip$/;

/** The stage for a file's download; undefined for a file that is none of our business. */
export function fetchStageOf(url: string): string | undefined {
  const match = KINDS.exec(fileName(url));
  return match
    ? `${match[1] ?? (match[2] ? "wheel" : match[3] ? "model" : "runtime")}.fetch`
    : undefined;
}

/** Wheels, wasm and models, from the network and the Cache API; and every wasm compile. */
export function hookDownloads(sink: Sink): void {
  // Only the latest of each name, so that it cannot grow with query strings.
  const downloadEnds: Record<string, number> = {};
  const flush = observeResources((entry) => {
    const name = fetchStageOf(entry.name);
    if (!name) return;
    const seen = describeFetch(name, entry);
    const { cache, module } = seen.labels;
    if (name === "wasm.fetch") downloadEnds[module as string] = entry.responseEnd;
    seen.labels.start = cache === "network" ? "cold" : cache === "unknown" ? cache : "warm";
    seen.failed = entry.responseStatus >= 400;
    sink.end(seen);
  });
  observeWasm(
    sink.end,
    (url) => {
      flush();
      return downloadEnds[fileName(url)];
    },
    // A message may quote a URL with its query string.
    (error) => error.name,
  );

  /** A read from the Cache API leaves no resource entry. A match only finds; the body is read later. */
  function timeCacheCall(owner: object, method: string, part?: string, url?: string): void {
    wrap(owner, method, (call, [request]: [RequestInfo | URL | undefined]) => {
      const module = fileName(url ?? String((request as Request | undefined)?.url ?? request));
      if (!fetchStageOf(module)) return call();
      const start_ms = now();
      return whenSettled(call(), (failed, found) => {
        const labels = { module, start: found && !failed ? "warm" : "cold", ...(part && { part }) };
        const name = part ? "cache.read" : "cache.write";
        sink.end({ name, labels, start_ms, end_ms: now(), facts: {}, failed });
        if (found instanceof Response) timeCacheCall(found, "arrayBuffer", "body", module);
      });
    });
  }
  if (!globalThis.Cache) return; // plain http
  timeCacheCall(Cache.prototype, "put");
  for (const { prototype } of [Cache, CacheStorage]) timeCacheCall(prototype, "match", "lookup");
}
