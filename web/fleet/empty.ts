import { card, element } from "../view/dom";

function copyable(name: string, text: string): HTMLElement {
  const code = element("pre", {}, text);
  const button = element("button", { type: "button", "aria-live": "polite" }, `Copy the ${name}`);
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = `Copied the ${name}`;
    } catch {
      // Plain HTTP has no clipboard.
      getSelection()?.selectAllChildren(code);
      button.textContent = "Selected: press Ctrl+C";
    }
  });
  return element("div", { class: "copyable" }, code, button);
}

export function drawEmpty(reports: number): HTMLElement {
  const site = new URL(".", location.href).href;
  const onlyHere = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
  const uncounted = "Emulated, traced, imported and --url reports do not count as devices. ";
  return card(
    "empty",
    "No device has reported yet",
    `${reports > 0 ? uncounted : ""}This page fills in by itself when one does.`,
    element("h3", {}, "Survey devices"),
    element("p", {}, "Open this link on each device. Change the name and the tags to suit you."),
    copyable("link", `${site}?survey=first-survey&tag.school=North`),
    element("h3", {}, "Or measure real visits to your app"),
    element("p", {}, "Put this tag first in its <head>."),
    copyable(
      "tag",
      `<script src="${site}tailmark.js" data-app="my-app" data-release="1.0"></script>`,
    ),
    onlyHere &&
      element(
        "p",
        { class: "muted" },
        "This address works only on this computer. For other devices, start with ",
        element("code", {}, "tailmark serve --lan"),
        " and use the address that it prints.",
      ),
  );
}
