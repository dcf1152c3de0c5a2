import * as Plot from "@observablehq/plot";
import type { TrendPoint } from "../documents";
import { LIMIT_LINE, LIMIT_TEXT, PLOT_STYLE } from "../view/charts/chart";
import { percent } from "../view/format";

const DAY_MS = 86_400_000;
const TICK_WIDTH = 80;

export function plotDays(points: TrendPoint[], required: number, width: number): Element {
  const days = points.map(({ value, shares }) => ({ day: new Date(value), ...shares }));
  const times = days.map(({ day }) => day.getTime());
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const span = (last - first) / DAY_MS;
  const step = Math.max(1, Math.ceil(span / Math.max(1, Math.floor(width / TICK_WIDTH) - 1)));
  const ticks = Array.from({ length: span / step + 1 }, (_, i) => first + i * step * DAY_MS);
  const colour = "var(--series-0)";
  return Plot.plot({
    width,
    height: 200,
    marginLeft: 44,
    marginTop: 18,
    style: PLOT_STYLE,
    x: {
      type: "utc",
      domain: [new Date(first - DAY_MS), new Date(last + DAY_MS)],
      ticks: ticks.map((time) => new Date(time)),
      tickFormat: span > 300 ? "%b %Y" : "%b %-d",
      label: null,
    },
    y: { domain: [0, 1], ticks: 4, tickFormat: percent, grid: true, label: null },
    marks: [
      Plot.ruleX(days, {
        x: "day",
        y1: "pass_share_lower",
        y2: "pass_share_upper",
        stroke: colour,
        strokeOpacity: 0.35,
        strokeWidth: 4,
      }),
      Plot.dot(days, { x: "day", y: "pass_share", fill: colour, r: 3.5 }),
      Plot.ruleY([required], LIMIT_LINE),
      Plot.text([`${percent(required)} must pass`], {
        y: () => required,
        frameAnchor: "left",
        dx: 4,
        dy: -9,
        ...LIMIT_TEXT,
      }),
    ],
  });
}
