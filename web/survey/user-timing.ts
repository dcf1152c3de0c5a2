import type { Labels } from "../documents";

/** Shows a stage in the DevTools performance panel, on a track of its own. */
export function writeMeasure(name: string, labels: Labels, start_ms: number, end_ms: number): void {
  const start = Math.max(0, start_ms);
  const devtools = { track: name, trackGroup: "Tailmark", properties: Object.entries(labels) };
  performance.measure(name, { start, end: Math.max(start, end_ms), detail: { labels, devtools } });
}

/** Tells a trace when a run of trials went on. A mark, so that nothing takes it for one trial. */
export function markPeriod(name: string, labels: Labels, start_ms: number, end_ms: number): void {
  const detail = { name, labels, duration_ms: end_ms - start_ms };
  performance.mark("tailmark.period", { startTime: start_ms, detail });
}
