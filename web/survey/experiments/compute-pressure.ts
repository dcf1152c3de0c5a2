import type { Facts } from "../../documents";

const STATES = ["nominal", "fair", "serious", "critical"];
const SAMPLE_INTERVAL_MS = 1000;

// https://www.w3.org/TR/compute-pressure/
declare const PressureObserver: new (
  onChange: (records: { state: string }[]) => void,
) => {
  observe(source: "cpu", options: { sampleInterval: number }): Promise<void>;
  disconnect(): void;
};

/** Keeps the CPU's first, worst and last state in `facts`, where the browser tells them. */
export function watchPressure(facts: Facts): () => void {
  if (typeof PressureObserver === "undefined") return () => {};
  const observer = new PressureObserver((records) => {
    for (const { state } of records) {
      facts.pressure_first ??= state;
      facts.pressure_last = state;
      if (STATES.indexOf(state) > STATES.indexOf(facts.pressure_worst as string)) {
        facts.pressure_worst = state;
      }
    }
  });
  // A policy may forbid it, or the system may have no such source. The facts then stay unknown.
  observer.observe("cpu", { sampleInterval: SAMPLE_INTERVAL_MS }).catch(() => {});
  return () => observer.disconnect();
}
