import type { Facts, Report } from "../documents";
import type { Delivery } from "./ui/page";

const POST_TIMEOUT_MS = 15_000;

const unlessEmpty = (facts: Facts): Facts | undefined =>
  Object.keys(facts).length ? facts : undefined;

/** Leaves out what says nothing: empty facts, and the window of a lone trial without a deadline. */
export function snapshot(report: Report): string {
  report.seq++;
  const series = report.series.map((one) => ({
    ...one,
    windows: one.deadline_us || one.windows.length > 1 ? one.windows : undefined,
    facts: unlessEmpty(one.facts),
  }));
  const spans = report.spans.map((one) => ({ ...one, facts: unlessEmpty(one.facts) }));
  return JSON.stringify({ ...report, series, spans });
}

/** Never rejects. A string body goes as text/plain, which needs no preflight. */
export async function post(collector: string | null, body: string): Promise<Delivery> {
  if (!collector) return { state: "off" };
  try {
    const signal = AbortSignal.timeout(POST_TIMEOUT_MS);
    const response = await fetch(collector, { method: "POST", body, credentials: "omit", signal });
    if (response.ok) return { state: "arrived" };
    const refusal = await response.json().catch(() => ({}));
    const detail = `The collector answered ${response.status}. ${refusal.error ?? ""}`.trim();
    return { state: "failed", detail };
  } catch {
    return { state: "failed", detail: "The collector could not be reached." };
  }
}
