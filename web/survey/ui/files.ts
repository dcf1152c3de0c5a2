import { find } from "./find";

/** Takes files from the picker, or dropped anywhere on the page. */
export function acceptFiles(measure: (files: File[]) => void): void {
  const take = (list: FileList | null | undefined) => {
    const files = [...(list ?? [])];
    if (files.length === 0) return;
    scrollTo(0, 0);
    measure(files);
  };

  // No `accept` filter: a model's external weights can have any name.
  const picker = find<HTMLInputElement>("files");
  find("choose-files").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    take(picker.files);
    picker.value = ""; // or choosing the same file again would go unnoticed
  });

  for (const type of ["dragover", "dragleave", "drop"] as const) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      document.documentElement.classList.toggle("dragging", type === "dragover");
      if (type === "drop") take(event.dataTransfer.files);
    });
  }
}
