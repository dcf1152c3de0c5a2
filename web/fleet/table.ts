import { type Child, element } from "../view/dom";

export interface Column<Row> {
  heading: string;
  cell(row: Row): Child | Child[];
  /** Figures, set to the right, unless this says otherwise. */
  kind?: "text" | "text screen-only" | "outcomes";
}

/** The first column heads each row. */
export function table<Row>(name: string, columns: Column<Row>[], rows: Row[]): HTMLElement {
  const headings = columns.map(({ heading, kind }) =>
    element("th", { scope: "col", class: kind ?? "" }, heading),
  );
  const body = rows.map((row) => {
    const cells = columns.map(({ heading, cell, kind }, position) => {
      const content = [cell(row)].flat();
      return position === 0
        ? element("th", { scope: "row" }, ...content)
        : element("td", { "data-heading": heading, class: kind ?? "" }, ...content);
    });
    return element("tr", {}, ...cells);
  });
  const head = element("thead", {}, element("tr", {}, ...headings));
  return element(
    "div",
    { class: "scroller listing", role: "group", "aria-label": name, tabindex: "0" },
    element("table", {}, head, element("tbody", {}, ...body)),
  );
}

/** Paper has room for the first rows only, and says how many it leaves out. */
export function cutForPrint(listing: HTMLElement, most: number, noun: string): Child[] {
  const cut = [...listing.querySelectorAll("tbody tr")].slice(most);
  for (const row of cut) row.classList.add("screen-only");
  const note = `${noun} not printed: ${cut.length}.`;
  return [listing, cut.length > 0 && element("p", { class: "muted print-only" }, note)];
}
