import type { Report } from "../documents";
import { setDeadlines } from "../probe/deadlines";
import { fileName } from "../probe/resources";
import { clean } from "../probe/safely";
import type { Probe } from "../probe/types";

/**
 * An app's own tag finds the lab's snippet and starts none, so nothing is posted or counted twice.
 * What its attributes name is still taken, and its deadlines still call `onMiss`.
 */
export function followOwnTag(probe: Probe, report: Report): void {
  function onLoad({ target }: Event): void {
    if (!(target instanceof HTMLScriptElement) || fileName(target.src) !== "tailmark.js") return;
    document.removeEventListener("load", onLoad, true);
    const { app, release, measures = "", deadlines } = target.dataset;
    if (app) report.app = clean(app);
    if (release) report.release = clean(release);
    probe.measures(...measures.split(/\s*,\s*/).filter(Boolean));
    const taken = report.budgets.map(({ stage }) => stage);
    setDeadlines(
      {
        deadline: (stage, deadline_ms) =>
          taken.includes(stage) || probe.deadline(stage, deadline_ms),
      },
      { deadlines },
    );
  }
  document.addEventListener("load", onLoad, true);
}
