import type { Result } from "../documents";
import { element } from "./dom";

export type Tone = NonNullable<Result["verdict"]> | "neutral" | "problem";

// Drawn, because a device's fonts may lack the symbols or turn them into emoji.
const ICON_PATHS: Record<Tone, string> = {
  pass: "M7 12.5l3.5 3.5 6.5-7.5",
  fail: "M8 8l8 8M16 8l-8 8",
  inconclusive: "M9 9.5a3 3 0 1 1 4.5 2.6c-1 .6-1.5 1-1.5 1.9M12 17.5v.01",
  neutral: "M12 11v6M12 7v.01",
  problem: "M12 6.5v7M12 17.5v.01",
};

const VERDICT_WORDS = { pass: "Pass", fail: "Fail", inconclusive: "Inconclusive" };

function icon(tone: Tone): SVGElement {
  const shape = (tag: string, attributes: Record<string, string>) => {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  };
  const svg = shape("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" });
  svg.append(
    shape("circle", { cx: "12", cy: "12", r: "12" }),
    shape("path", { d: ICON_PATHS[tone] }),
  );
  return svg;
}

/** A word with an icon, so that colour is never the only sign. */
export function badge(tone: Tone, word: string): HTMLElement {
  return element("span", { class: "badge", "data-tone": tone }, icon(tone), word);
}

export function verdictBadge(verdict: Result["verdict"], once = false): HTMLElement {
  if (verdict === null) return badge("neutral", "No verdict");
  if (once && verdict !== "inconclusive") {
    return badge(verdict, verdict === "pass" ? "On time" : "Late");
  }
  return badge(verdict, VERDICT_WORDS[verdict]);
}
