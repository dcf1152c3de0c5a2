import type { Stage } from "../../documents";
import { present } from "../dom";
import { seriesName } from "../names";
import { type Chart, fitToWidth, seriesLook } from "./chart";
import { tailCard } from "./tail";
import { timelineCard } from "./timeline";

export function drawCharts(container: HTMLElement, stages: Stage[], clockStepMs: number): void {
  const series = stages.map((stage, position) => ({
    stage,
    name: seriesName(stage, stages),
    ...seriesLook(position),
  }));
  const cards = present([
    tailCard(
      series.filter(({ stage }) => stage.tail.length > 0),
      clockStepMs,
    ),
    timelineCard(
      series.filter(({ stage }) => stage.timeline.length > 0),
      clockStepMs,
    ),
  ]);
  container.replaceChildren(...cards.map(({ card }) => card));
  for (const chart of cards.flatMap(({ charts }): Chart[] => charts)) fitToWidth(chart);
}
