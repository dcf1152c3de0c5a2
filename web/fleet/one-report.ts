import type { Report, Result } from "../documents";
import { card, definitions, element, present } from "../view/dom";
import { drawResult } from "../view/result";
import { linkTo, parameters } from "./address";
import { ask } from "./api";
import { dimensionTitle } from "./words";

export const SIMULATED_PRODUCER = "tailmark demo";

export async function loadReport(id: string): Promise<[Report, Result]> {
  const path = `v1/reports/${encodeURIComponent(id)}`;
  const judged = ask<Result>(`${path}/result?${parameters({ report: "" })}`);
  return Promise.all([ask<Report>(path), judged]);
}

export function drawReport(view: HTMLElement, report: Report, result: Result): Promise<void> {
  const named = { app: report.app, survey: report.survey, release: report.release };
  const facts = [...Object.entries(named), ...Object.entries(report.tags ?? {})];
  const known = present(
    facts.map(([name, value]) => !!value && ([dimensionTitle(name), value] as [string, string])),
  );
  const lead =
    report.source === "survey"
      ? null
      : "This is one visit, judged alone. The fleet's view merges a device's visits.";
  const body = element("div", { class: "stack" });
  view.replaceChildren(
    element("p", { class: "screen-only" }, linkTo({ report: "" }, "← Back to the fleet")),
    card("one-report", "One report", lead, definitions([...known, ["Report", report.id]])),
    body,
  );
  return drawResult(body, result);
}
