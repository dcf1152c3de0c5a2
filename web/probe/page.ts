import type { Report } from "../documents";
import { now } from "./clock";
import type * as Context from "./context";
import { fetchStageOf } from "./hooks/downloads";
import { hookPyScript } from "./hooks/pyodide";
import { createLedger } from "./ledger";
import { createProbe } from "./probe";
import { createRecorder } from "./recorder";
import { createReporter } from "./reporter";
import { clean, ignore, safely } from "./safely";
import type { Options, Tailmark } from "./types";
import { hookWorkers } from "./workers";

const MOST_LABEL_SETS = 32;
// Soon, so that a tab that is killed during start-up is still counted.
const FIRST_REPORT_MS = 2000;
const RESOURCE_BUFFER = 250;

const listOf = (text = ""): string[] => text.split(/\s*,\s*/).filter(Boolean);

/** Starts the snippet on this page. Started twice, it is still one snippet with one report. */
export function startPage(options: Options, loadContext: () => Promise<typeof Context>): Tailmark {
  const scope = globalThis as unknown as { tailmark?: Tailmark };
  // Not any `tailmark`: an element with that id is a global too.
  if (scope.tailmark?.flush) return scope.tailmark;

  const recorder = createRecorder("snippet", MOST_LABEL_SETS);
  const { report } = recorder;
  const ledger = createLedger(recorder);
  const probe = createProbe(ledger);
  const unobservedWorkers = safely(() => hookWorkers(ledger, report));
  report.app = clean(options.app ?? location.host);
  report.release = options.release && clean(options.release);
  report.workload_key = `app:${report.app}`;

  function snapshot(): Report {
    const copy = ledger.copy();
    const gaps = {
      worker_unobserved: unobservedWorkers?.(),
      hook_silent: [...ledger.silentHooks].join(", "),
    };
    for (const [code, what] of Object.entries(gaps)) {
      if (what) copy.failures = [{ code, detail: clean(what) }, ...copy.failures.slice(0, 63)];
    }
    return copy;
  }

  const reporter = createReporter(options, report, snapshot, () => {
    ledger.full = true;
  });

  /** Device facts and the collector's deadlines: neither is needed to record, so both come later. */
  let asked = false;
  function addContext(): void {
    if (asked) return;
    asked = true;
    loadContext()
      .then((module) => module.addContext(report, options, ledger))
      .catch(ignore);
  }

  /** Hidden is the last moment that a page can count on. Listening for unload would cost bfcache. */
  function onVisibility({ type }: Event): void {
    const hidden = document.hidden || type === "pagehide";
    if (hidden === (report.state === "done") && type === "pageshow") return;
    report.state = hidden ? "done" : "running";
    // Before the change, so that a stage that is already overdue is counted as such.
    if (hidden) reporter.flush(true);
    ledger.visibleSince_ms = hidden ? Infinity : now();
  }
  for (const type of ["visibilitychange", "pagehide", "pageshow"])
    addEventListener(type, onVisibility);
  if (document.hidden) onVisibility(new Event(""));

  hookPyScript(probe);
  const earlier = performance.getEntriesByType("resource");
  if (earlier.length >= RESOURCE_BUFFER || earlier.some(({ name }) => fetchStageOf(name))) {
    recorder.fail("loaded_late", "");
  }
  for (const entry of listOf(options.deadlines)) {
    const [, stage = entry, amount, unit] = /^(.+?)\s*=\s*([\d.]+)\s*(m?s)$/.exec(entry) ?? [];
    probe.deadline(stage, Number(amount) * (unit === "s" ? 1000 : 1));
  }
  probe.measures(...listOf(options.measures));
  if (options.consent !== false) addContext();
  setTimeout(() => reporter.flush(), FIRST_REPORT_MS);
  setInterval(() => reporter.flush(), Math.max(options.interval || 30, 1) * 1000);

  scope.tailmark = {
    ...probe,
    ...reporter,
    consent(given) {
      reporter.consent(given);
      if (given) addContext();
    },
    report: snapshot,
    onMiss(listener) {
      ledger.missListeners.add(listener);
      return () => ledger.missListeners.delete(listener);
    },
  };
  return scope.tailmark;
}
