import { whenSettled, wrap } from "../probe/safely";

/** The snippet hears of a compile once it is over. A visit must not end while one is under way. */
export function countCompiles(onChange: (by: 1 | -1) => void): void {
  for (const name of ["compile", "instantiate", "compileStreaming", "instantiateStreaming"]) {
    wrap(WebAssembly, name, (call) => {
      const result = call();
      onChange(1);
      return whenSettled(result, () => onChange(-1));
    });
  }
}
