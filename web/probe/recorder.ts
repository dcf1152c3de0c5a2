import type { Labels, Report, Series } from "../documents";
import { measureClockStep } from "./clock";
import type { Observation } from "./observation";
import { addFailed, addReading, createSeries, toMicroseconds } from "./series";

// The collector's limits, from core/report_checks.py.
const MOST_SERIES = 256;
const MOST_SPANS = 256;
const MOST_FAILURES = 64;
const LONGEST_DETAIL = 1000;

export interface Recorder {
  /** Always a whole, valid report: a snapshot is `JSON.stringify` of it. */
  report: Report;
  step_us: number;
  /** Undefined once the report is full. */
  seriesOf(name: string, labels: Labels): Series | undefined;
  /** Counts a start-up stage and keeps its bar for the waterfall. */
  observe(observation: Observation, interrupted?: boolean): void;
  fail(code: string, detail: string, series?: Series): void;
}

/** `crypto.randomUUID` is missing on plain http. */
export const randomId = (): string =>
  "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () =>
    ((crypto.getRandomValues(new Uint8Array(1))[0] as number) & 15).toString(16),
  );

export function createRecorder(source: Report["source"]): Recorder {
  const step_us = measureClockStep();
  const report: Report = {
    format: 1,
    id: randomId(),
    seq: 0,
    state: "running",
    source,
    producer: "",
    emulated: false,
    tags: {},
    conditions: { timer_resolution_us: step_us },
    overrides: {},
    budgets: [],
    series: [],
    spans: [],
    failures: [],
    dropped: 0,
  };
  const byKey = new Map<string, Series>();

  function seriesOf(name: string, labels: Labels): Series | undefined {
    const key = JSON.stringify([name, Object.entries(labels).sort()]);
    let series = byKey.get(key);
    if (!series && byKey.size < MOST_SERIES) {
      const budget = report.budgets.find(
        (one) =>
          one.stage === name &&
          Object.entries(one.labels).every(([label, value]) => labels[label] === value),
      );
      series = createSeries(name, { ...labels }, budget?.deadline_us);
      byKey.set(key, series);
      report.series.push(series);
    }
    return series;
  }

  function fail(code: string, detail: string, series?: Series): void {
    const position = series && report.series.indexOf(series);
    const known = report.failures.some((one) => one.code === code && one.series === position);
    if (!known && report.failures.length < MOST_FAILURES) {
      // By code point: half of a surrogate pair is not valid text.
      const shortened = [...detail].slice(0, LONGEST_DETAIL).join("");
      report.failures.push({ code, series: position, detail: shortened });
    }
  }

  function observe(observation: Observation, interrupted?: boolean): void {
    const { start_ms, end_ms, failure, facts = {} } = observation;
    const series = seriesOf(observation.name, observation.labels);
    if (failure) fail(failure, observation.detail ?? "", series);
    if (!series) {
      report.dropped++;
      return;
    }
    series.parent ??= observation.parent;
    const duration_us = toMicroseconds(end_ms - start_ms);
    if (failure) addFailed(series);
    else if (interrupted) series.interrupted++;
    else {
      addReading(series, duration_us, step_us);
      series.watched_us += duration_us;
      if (report.spans.length < MOST_SPANS) {
        const position = report.series.indexOf(series);
        report.spans.push({
          series: position,
          start_us: toMicroseconds(start_ms),
          duration_us,
          facts,
        });
      }
    }
  }

  return { report, step_us, seriesOf, observe, fail };
}
