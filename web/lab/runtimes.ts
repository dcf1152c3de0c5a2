import { safely } from "../probe/safely";
import type { Probe } from "../probe/types";
import { findOrt } from "./ort";
import { findPyodide } from "./pyodide";

/** Does for this thread what an app's `tailmark.ort(…)` and `tailmark.pyodide(…)` lines would. */
export function findRuntimes(probe: Probe): void {
  safely(() => findOrt(probe));
  safely(() => findPyodide(probe));
}
