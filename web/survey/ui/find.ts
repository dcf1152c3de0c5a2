/** An element of index.html. */
export function find<Found extends HTMLElement = HTMLElement>(id: string): Found {
  const found = document.getElementById(id);
  if (!found) throw new Error(`index.html has no #${id}; rebuild the page.`);
  return found as Found;
}

/** Writing the same text again would still cost a layout, and repeat it to a screen reader. */
export function setText(target: HTMLElement, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}
