import { type Child, element } from "../view/dom";

/** An empty value removes the parameter. */
export type Changes = Record<string, string>;

/** The address holds the whole view: the parameters of /v1/fleet, and `report`. */
export function parameters(changes: Changes = {}): URLSearchParams {
  const changed = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) {
    if (value) changed.set(name, value);
    else changed.delete(name);
  }
  return changed;
}

export function addressOf(query: URLSearchParams): string {
  return `${location.pathname}?${query}`.replace(/\?$/, "");
}

export function linkTo(changes: Changes, ...text: Child[]): HTMLAnchorElement {
  return element("a", { href: addressOf(parameters(changes)), "data-view": "" }, ...text);
}

/** Follows the links that `linkTo` makes without loading the page again. */
export function onViewLink(follow: (address: string) => void): void {
  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a[data-view]");
    if (!(link instanceof HTMLAnchorElement)) return;
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    follow(link.pathname + link.search);
  });
}
