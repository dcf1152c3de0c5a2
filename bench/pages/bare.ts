// The least that a page must do for a verdict: PyScript, NumPy by micropip, and ORT in a worker.
const given = new URLSearchParams(location.search);

const tag = document.createElement("script");
tag.type = "py";
tag.src = "bare.py";
// The package cache and the error plugin only add work to a first visit.
const config = {
  interpreter: given.get("pyodide"),
  packages_cache: "never",
  plugins: ["!error"],
};
tag.setAttribute("config", JSON.stringify(config));
document.head.append(tag);

Object.assign(window, {
  given: JSON.stringify(Object.fromEntries(given)),
  runModel(input: Float32Array): Promise<Float64Array> {
    const worker = new Worker("bare-worker.js", { type: "module" });
    worker.postMessage({ ...Object.fromEntries(given), input });
    return new Promise((resolve) => {
      worker.onmessage = ({ data }) => resolve(data);
    });
  },
});
import(given.get("pyscript") as string);
