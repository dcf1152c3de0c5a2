import { now } from "../clock";
import { fileName, WATCHED_FILES } from "../resources";
import { whenSettled, wrap } from "../safely";
import type { Sink } from "../sink";

/** A read from the Cache API leaves no resource entry. A match only finds; the body is read later. */
export function hookCache(sink: Sink): void {
  function timeCalls(owner: object, method: string, part?: string, url?: string): void {
    wrap(owner, method, (call, [request]: [RequestInfo | URL | undefined]) => {
      const module = fileName(url ?? String((request as Request | undefined)?.url ?? request));
      if (!WATCHED_FILES.test(module)) return call();
      const start_ms = now();
      return whenSettled(call(), (failed, found) => {
        const labels = { module, start: found && !failed ? "warm" : "cold", ...(part && { part }) };
        const name = part ? "cache.read" : "cache.write";
        sink.end({ name, labels, start_ms, end_ms: now(), facts: {}, failed });
        if (found instanceof Response) timeCalls(found, "arrayBuffer", "body", module);
      });
    });
  }
  timeCalls(Cache.prototype, "put");
  for (const { prototype } of [Cache, CacheStorage]) timeCalls(prototype, "match", "lookup");
}
