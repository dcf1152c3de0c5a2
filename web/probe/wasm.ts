import { now } from "./clock";
import type { Observer } from "./observation";
import { fileName } from "./resources";
import { toMicroseconds } from "./series";

type Compile = (source: unknown, ...rest: unknown[]) => Promise<unknown>;

function failureCode(streaming: boolean, response?: Response): string {
  if (!streaming) return "wasm_compile";
  if (!response?.ok) return "wasm_fetch";
  return response.headers.get("content-type") === "application/wasm" ? "wasm_compile" : "wasm_mime";
}

/**
 * Times every asynchronous compile. A streaming call also waits for the download, so the stage is
 * the part after `downloadEnd`, and the rest is the fact `download_overlap_us`. The arguments go
 * through untouched, which keeps streaming and the code cache working.
 */
export function observeWasm(
  observer: Observer,
  downloadEnd: (url: string) => number | undefined,
): void {
  const api = WebAssembly as unknown as Record<string, Compile>;
  for (const call of ["compile", "instantiate", "compileStreaming", "instantiateStreaming"]) {
    const original = api[call] as Compile;
    const streaming = call.endsWith("Streaming");
    api[call] = (source, ...rest) => {
      const called_ms = now();
      const bytes = (source as ArrayBuffer | undefined)?.byteLength;
      const result = original(source, ...rest);
      if (!streaming && !bytes) return result; // a module that is already compiled
      let response: Response | undefined;
      Promise.resolve(source as Response).then(
        (arrived) => {
          if (streaming) response = arrived;
        },
        () => {},
      );
      const finish = (failure?: string, detail?: string): void => {
        const end_ms = now();
        const downloaded_ms = response && downloadEnd(response.url);
        const start_ms = Math.min(Math.max(called_ms, downloaded_ms ?? 0), end_ms);
        const overlap_us = downloaded_ms ? toMicroseconds(start_ms - called_ms) : null;
        observer({
          name: "wasm.compile",
          labels: { module: streaming ? fileName(response?.url ?? "") : `${bytes} bytes` },
          start_ms,
          end_ms,
          facts: streaming ? { download_overlap_us: overlap_us } : { bytes: bytes as number },
          failure,
          detail,
        });
      };
      return result.then(
        (value) => {
          finish();
          return value;
        },
        (error) => {
          finish(failureCode(streaming, response), String(error));
          throw error;
        },
      );
    };
  }
}
