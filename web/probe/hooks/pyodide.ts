import { fileName } from "../resources";
import { whenSettled, wrap } from "../safely";
import type { Sink } from "../sink";
import type { StageCalls } from "../stages";
import type { Probe, Timer } from "../types";

interface Pyodide {
  loadedPackages: Record<string, string>;
}

const canonical = (name: string): string => name.toLowerCase().replace(/[-_.]/g, "");

export function hookPyodide(sink: Sink, stages: StageCalls): Probe["pyodide"] {
  function hookPackages(pyodide: Pyodide): void {
    for (const method of ["loadPackage", "loadPackagesFromImports"]) {
      wrap(pyodide, method, (call, [given]: [string | string[]]) => {
        // The other method's argument is the app's code, which is never sent.
        const asked = method === "loadPackage" ? [given].flat() : [];
        const names = asked
          .filter((name) => typeof name === "string")
          .map((name) => fileName(name).replace(/-\d.*\.whl$/, ""));
        const timer = stages.start("package.load", {
          labels: { package: names.join() },
          facts: {},
        });
        return whenSettled(call(), (failed) => {
          // It resolves even when a wheel fails.
          const loaded = Object.keys(pyodide.loadedPackages).map(canonical);
          if (failed || names.some((name) => !loaded.includes(canonical(name)))) timer.fail();
          timer.end();
        });
      });
    }
  }

  return (loadPyodide) => {
    const holder = { loadPyodide };
    sink.hook("loadPyodide", true);
    wrap(holder, "loadPyodide", (call) => {
      sink.hook("loadPyodide", false);
      return whenSettled(stages.time("pyodide.init", call, { facts: {} }), (failed, pyodide) => {
        if (!failed) hookPackages(pyodide as Pyodide);
      });
    });
    return holder.loadPyodide;
  };
}

/** PyScript announces its own call of loadPyodide. */
export function hookPyScript(stages: StageCalls): void {
  let timer: Timer | undefined;
  addEventListener("py:progress", (event) => {
    const { detail } = event as CustomEvent;
    if (detail === "Loading interpreter") timer = stages.start("pyodide.init", { facts: {} });
    if (detail === "Loaded interpreter") timer?.end();
  });
}
