import { now } from "../clock";
import { fileName } from "../resources";
import { safely, whenSettled, wrap } from "../safely";
import type { Sink } from "../sink";
import type { StageCalls } from "../stages";
import type { Probe, Timer } from "../types";

interface Pyodide {
  loadedPackages: Record<string, string>;
}

type Loaded = Promise<{ name: string }[]>;

const canonical = (name: string): string => name.toLowerCase().replace(/[-_.]/g, "");

export function hookPyodide(sink: Sink, stages: StageCalls): Probe["pyodide"] {
  function hookPackages(pyodide: Pyodide): void {
    const isMissing = (name: string): boolean =>
      !Object.keys(pyodide.loadedPackages).map(canonical).includes(canonical(name));
    for (const method of ["loadPackage", "loadPackagesFromImports"]) {
      wrap(pyodide, method, (call: () => Loaded, [given]: [string | string[]]) => {
        const since = now();
        // A call with nothing to load must not count as a quick load.
        const start = (names?: string[]): Timer | undefined =>
          names?.[0]
            ? stages.start("package.load", { labels: { package: names.join() }, facts: {}, since })
            : undefined;
        // The other method's argument is the app's code, which is never sent.
        const asked = safely(() =>
          (method === "loadPackage" ? [given].flat() : [])
            .map((name) => fileName(name).replace(/-\d.*\.whl$/, ""))
            .filter(isMissing),
        );
        let timer = start(asked);
        return whenSettled(call(), (failed, loaded) => {
          // It resolves even when a wheel fails.
          if (failed || asked?.some(isMissing)) timer?.fail();
          timer ??= start(loaded.map(({ name }) => name));
          timer?.end();
        });
      });
    }
  }

  let hooked: unknown;
  return (loadPyodide) => {
    // Hooked twice, a start would be counted twice.
    if (loadPyodide === hooked) return loadPyodide;
    const holder = { loadPyodide };
    sink.hook("loadPyodide", true);
    wrap(holder, "loadPyodide", (call) => {
      sink.hook("loadPyodide", false);
      return whenSettled(stages.time("pyodide.init", call, { facts: {} }), (failed, pyodide) => {
        if (!failed) hookPackages(pyodide as Pyodide);
      });
    });
    hooked = holder.loadPyodide;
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
