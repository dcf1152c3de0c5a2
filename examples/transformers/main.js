import { dot, env, pipeline } from "@huggingface/transformers";

const PAGES = [
  "Reset a forgotten password",
  "Connect to the school's Wi-Fi",
  "Hand in your homework",
  "Print a document",
  "Charge the battery",
];

// The model and the runtime come from this origin, not from a CDN.
const runtime = new URL("vendor/ort/ort-wasm-simd-threaded.asyncify", location.href);
env.backends.onnx.wasm.wasmPaths = { mjs: `${runtime}.mjs`, wasm: `${runtime}.wasm` };
env.allowRemoteModels = false;
env.allowLocalModels = true;
env.localModelPath = "/vendor/models/";

// The one line: it times the load, the first run and every later run.
const extract = await tailmark.pipeline(() =>
  pipeline("feature-extraction", "Xenova/all-MiniLM-L6-v2", { dtype: "q8" }),
);

const embed = async (text) => (await extract(text, { pooling: "mean", normalize: true })).tolist();
const meanings = await embed(PAGES);

async function search(question) {
  const [asked] = await embed(question);
  const scores = meanings.map((meaning) => dot(meaning, asked));
  return PAGES[scores.indexOf(Math.max(...scores))];
}

const form = document.querySelector("form");
const output = document.querySelector("output");
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  output.value = `Try: ${await tailmark.time("search", () => search(form.question.value))}`;
});
output.value = "Ready.";
form.querySelector("button").disabled = false;
