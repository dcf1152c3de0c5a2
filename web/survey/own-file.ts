/** The address of one of the page's own files. A repeated start-up's has a query, to be cold. */
export const ownFile = (name: string): string =>
  name + (document.documentElement.dataset.query ?? "");
