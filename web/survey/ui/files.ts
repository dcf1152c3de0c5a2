import { find } from "./find";

type Take = (files: File[]) => void;

const MODEL_FILE = /\.(onnx|ort|npy|npz)$/i;
// The tag of an ONNX file's first field, ir_version. No text begins with it.
const ONNX_FIRST_BYTE = 8;

async function isForModel(file: File): Promise<boolean> {
  if (MODEL_FILE.test(file.name)) return true;
  const start = await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => new ArrayBuffer(0));
  return new Uint8Array(start)[0] === ONNX_FIRST_BYTE;
}

function hand(list: FileList | null | undefined, take: Take): void {
  const files = [...(list ?? [])];
  if (files.length === 0) return;
  scrollTo(0, 0);
  take(files);
}

/** No `accept` filter: external weights, and files of latencies, can have any name. */
function connectPicker(button: string, input: string, take: Take): void {
  const picker = find<HTMLInputElement>(input);
  find(button).addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    hand(picker.files, take);
    picker.value = ""; // or choosing the same file again would go unnoticed
  });
}

/** Takes files from the pickers, or dropped anywhere on the page. */
export function acceptFiles(measure: Take, analyze: Take): void {
  const sort = async (files: File[]): Promise<void> => {
    const forModel = await Promise.all(files.map(isForModel));
    (forModel.includes(true) ? measure : analyze)(files);
  };
  connectPicker("choose-files", "files", measure);
  connectPicker("choose-latencies", "latencies", analyze);

  for (const type of ["dragover", "dragleave", "drop"] as const) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      document.documentElement.classList.toggle("dragging", type === "dragover");
      if (type === "drop") hand(event.dataTransfer.files, sort);
    });
  }
}
