import type { Stage } from "../../documents";
import { element } from "../dom";

export interface Series {
  stage: Stage;
  name: string;
  colour: string;
  dashes: string;
}

export interface Chart {
  frame: HTMLElement;
  draw(width: number): Element;
}

export interface ChartCard {
  card: HTMLElement;
  charts: Chart[];
}

const COLOURS = 4;
const DASHES = ["none", "7 3", "2 3"];
const WIDTH_WHEN_HIDDEN = 560;

export const PLOT_STYLE = { fontFamily: "inherit", fontSize: "12px" };
export const LIMIT_LINE = { stroke: "var(--fail)", strokeWidth: 1.5, strokeDasharray: "4 3" };
export const LIMIT_TEXT = { fill: "var(--fail)", stroke: "var(--surface)", fontWeight: 600 };

/** Series differ in dashes as well as in colour. */
export function seriesLook(position: number): Pick<Series, "colour" | "dashes"> {
  return {
    colour: `var(--series-${position % COLOURS})`,
    dashes: DASHES[position % DASHES.length] ?? "none",
  };
}

/** To a screen reader a chart is one image, which `description` puts into words. */
export function chart(description: string, draw: Chart["draw"]): Chart {
  return {
    frame: element("div", { class: "chart", role: "img", "aria-label": description }),
    draw,
  };
}

/** Draws now and again at each new width: scaling would shrink the text on a phone. */
export function fitToWidth({ frame, draw }: Chart): void {
  let drawnWidth = 0;
  const redraw = () => {
    const width = frame.clientWidth || drawnWidth || WIDTH_WHEN_HIDDEN;
    if (width === drawnWidth) return;
    drawnWidth = width;
    const drawing = draw(width);
    drawing.setAttribute("aria-hidden", "true");
    frame.replaceChildren(drawing);
  };
  redraw();
  const observer = new ResizeObserver(() => (frame.isConnected ? redraw() : observer.disconnect()));
  observer.observe(frame);
}

/** Round values for a logarithmic axis: as many as fit in `most`. */
export function logTicks(low: number, high: number, most: number): number[] {
  const first = Math.floor(Math.log10(low));
  const decades = Array.from(
    { length: Math.ceil(Math.log10(high)) - first + 1 },
    (_, i) => first + i,
  );
  let ticks: number[] = [];
  for (const steps of [[1, 2, 5], [1, 3], [1]]) {
    ticks = decades
      .flatMap((decade) => steps.map((step) => Number(`${step}e${decade}`)))
      .filter((tick) => tick >= low && tick <= high);
    if (ticks.length <= most) return ticks;
  }
  return ticks.filter((_, position) => position % Math.ceil(ticks.length / most) === 0);
}
