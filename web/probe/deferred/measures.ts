import type { Sink } from "../sink";

/** Reads the app's User Timing measures, and leaves them where they are. */
export function hookMeasures(sink: Sink): (...names: string[]) => void {
  const chosen = new Set<string>();
  return (...names) => {
    const fresh = names.filter((name) => !chosen.has(name) && chosen.add(name));
    for (const name of fresh) sink.hook(`measure ${name}`, true);
    if (!fresh.length) return;
    new PerformanceObserver((list) => {
      for (const { name, startTime, duration } of list.getEntries()) {
        if (!fresh.includes(name)) continue;
        sink.hook(`measure ${name}`, false);
        sink.end({ name, start_ms: startTime, end_ms: startTime + duration });
      }
    }).observe({ type: "measure", buffered: true });
  };
}
