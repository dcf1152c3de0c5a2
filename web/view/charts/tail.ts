import { axisX, line, plot, ruleX, ruleY, text } from "@observablehq/plot";
import { card, element } from "../dom";
import { count, duration, exactDuration, percent, reading } from "../format";
import {
  type ChartCard,
  chart,
  LIMIT_LINE,
  LIMIT_TEXT,
  logTicks,
  PLOT_STYLE,
  type Series,
} from "./chart";

const HEIGHT = 250;
const PIXELS_PER_TICK = 70;

function describe({ stage, name }: Series, clockStepMs: number): string {
  const half = `half took at most ${reading(stage.p50_ms, clockStepMs)}`;
  const slowest = `the slowest seen took ${reading(stage.max_ms, clockStepMs)}`;
  const misses = stage.checks.map(
    (check) =>
      `, ${count(check.misses)} of ${count(check.trials)} missed the deadline of ${exactDuration(check.deadline_ms)}`,
  );
  return `${name}: ${half}, ${slowest}${misses.join("")}.`;
}

function drawTail(series: Series[], clockStepMs: number, width: number): Element {
  const checks = series.flatMap(({ stage }) => stage.checks);
  const deadlines = [...new Set(checks.map((check) => check.deadline_ms))].filter((ms) => ms > 0);
  const allowed = [...new Set(checks.map((check) => check.miss_rate))].filter((rate) => rate > 0);
  const points = series.flatMap(({ stage }) => stage.tail);
  // A logarithmic axis has no zero: readings of 0 go to its left edge, a share of 0 to its floor.
  const times = [...points.map((point) => point.latency_ms || clockStepMs || 0.001), ...deadlines];
  const [left, right] = [Math.min(...times) / 1.6, Math.max(...times) * 1.6];
  const shares = [...points.map((point) => point.share_slower || 1), ...allowed];
  const floor = Math.min(...shares, 0.1) / 2;
  const curves = series.map(({ stage, colour, dashes }) => {
    const steps = stage.tail.map(({ latency_ms, share_slower }) => [
      Math.max(latency_ms, left),
      Math.max(share_slower, floor),
    ]);
    const look = { stroke: colour, strokeDasharray: dashes, strokeWidth: 2.25 };
    return line([[left, 1], ...steps], { curve: "step-after", className: "curve", ...look });
  });
  return plot({
    width,
    height: HEIGHT,
    marginLeft: 52,
    marginTop: 22,
    marginBottom: 26,
    style: PLOT_STYLE,
    x: { type: "log", domain: [left, right], label: null },
    y: {
      type: "log",
      domain: [floor, 1],
      ticks: logTicks(floor, 1, 6),
      tickFormat: percent,
      grid: true,
      label: null,
    },
    marks: [
      // With `tickFormat`, a logarithmic scale leaves some of the ticks without a label.
      axisX(logTicks(left, right, Math.max(3, width / PIXELS_PER_TICK)), { text: duration }),
      ruleX(deadlines, { ...LIMIT_LINE, className: "deadline" }),
      ruleY(allowed, { ...LIMIT_LINE, className: "allowed" }),
      ...curves,
      text(deadlines, {
        ...LIMIT_TEXT,
        x: (ms: number) => ms,
        // Several would run into each other.
        text: (ms: number) => `${deadlines.length > 1 ? "" : "deadline "}${exactDuration(ms)}`,
        frameAnchor: "top",
        dy: -16,
        dx: deadlines.length > 1 ? 0 : -14,
      }),
      text(allowed, {
        ...LIMIT_TEXT,
        y: (rate: number) => rate,
        text: (rate: number) => `${percent(rate)} may be late`,
        frameAnchor: "left",
        dx: 4,
        dy: 10,
      }),
    ],
  });
}

function drawLegend(series: Series[]): HTMLElement {
  const keys = series.map(({ name, colour, dashes }) => {
    const key = element("span", { class: "line-key", "data-dashes": dashes });
    key.style.color = colour;
    return element("span", {}, key, name);
  });
  return element("p", { class: "legend", "aria-hidden": "true" }, ...keys);
}

/** A curve that crosses another stage's deadline must not look late. */
function aboutDeadlines(series: Series[]): string {
  const deadlines = series.flatMap(({ stage }) => stage.checks.map((check) => check.deadline_ms));
  if (deadlines.length === 0) return "";
  const free = series
    .filter(({ stage }) => !stage.checks.length && (stage.max_ms ?? 0) > Math.min(...deadlines))
    .map(({ name }) => name);
  const rule = " A curve should drop below the allowed share before the deadline.";
  return free.length ? `${rule} No deadline applies to: ${free.join("; ")}.` : rule;
}

export function tailCard(series: Series[], clockStepMs: number): ChartCard | null {
  if (series.length === 0) return null;
  const title = "Share of requests slower than…";
  const description = series.map((each) => describe(each, clockStepMs)).join(" ");
  const curve = chart(description, (width) => drawTail(series, clockStepMs, width));
  const lead = `Further left is faster.${aboutDeadlines(series)}`;
  return { card: card("tail", title, lead, drawLegend(series), curve.frame), charts: [curve] };
}
