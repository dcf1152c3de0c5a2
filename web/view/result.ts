import type { Result } from "../documents";
import { element, present } from "./dom";
import { drawConditions } from "./facts";
import { drawPercentiles } from "./percentiles";
import { drawFailures, drawVerdict } from "./verdict";
import { drawWaterfall } from "./waterfall";

const UNCHARTED = ["inference.warmup", "request.queue", "request.unaccounted", "onmiss.lateness"];

/**
 * Replaces the container's content with the result. All but the two charts is there on return;
 * their library is large, so it loads only now, and the promise settles once they are drawn.
 */
export async function drawResult(container: HTMLElement, result: Result): Promise<void> {
  const charted = result.stages.filter(
    (stage) => !stage.startup && !UNCHARTED.includes(stage.name) && stage.count > 0,
  );
  const charts = element("div", { class: "stack" });
  const figures = present([drawWaterfall(result), charted.length > 0 && charts]);
  container.replaceChildren(
    ...present([
      drawVerdict(result),
      drawFailures(result.failures),
      figures.length > 0 && element("div", { class: "columns" }, ...figures),
      drawPercentiles(result),
      drawConditions(result),
    ]),
  );
  if (charted.length === 0) return;
  try {
    const { drawCharts } = await import("./charts");
    drawCharts(charts, charted, result.clock_step_ms);
  } catch (error) {
    const message = `The charts could not be drawn (${error}). The table has the figures.`;
    charts.replaceChildren(element("p", { class: "notice" }, message));
  }
}
