// The least start-up that a Pyodide app can have: the interpreter, and no packages.
import type { Tailmark } from "../../web/probe/types";

const { tailmark } = window as unknown as { tailmark: Tailmark };
const { loadPyodide } = await import(new URLSearchParams(location.search).get("pyodide") as string);
const pyodide = await tailmark.pyodide(loadPyodide)();
pyodide.runPython("1 + 1");
const ready_ms = performance.now();
console.info("ready", ready_ms, await tailmark.flush());
