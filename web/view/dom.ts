export type Child = Node | string | null | undefined | false;

/** Strings become text nodes, never markup: all that a report says is untrusted. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...present(children));
  return node;
}

export function present<Item>(items: (Item | null | undefined | false)[]): Item[] {
  return items.filter((item): item is Item => Boolean(item));
}

export function card(name: string, title: string, lead: Child, ...body: Child[]): HTMLElement {
  return element(
    "section",
    { class: `card ${name}` },
    element("h2", {}, title),
    lead && element("p", { class: "muted" }, lead),
    ...body,
  );
}

export function definitions(pairs: [term: string, value: string][]): HTMLElement {
  const rows = pairs.map(([term, value]) =>
    element("div", {}, element("dt", {}, term), element("dd", {}, value)),
  );
  return element("dl", { class: "facts" }, ...rows);
}

/** A lookup that a reported key such as "constructor" cannot turn into an inherited value. */
export function lookUp<Value>(table: Record<string, Value>, key: string): Value | undefined {
  return Object.hasOwn(table, key) ? table[key] : undefined;
}

export function fold(summary: string, ...body: Child[]): HTMLElement {
  return element("details", {}, element("summary", {}, summary), ...body);
}
