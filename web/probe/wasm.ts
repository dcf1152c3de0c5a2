import { now } from "./clock";
import type { Observer } from "./observation";
import { fileName } from "./resources";
import { ignore, whenSettled, wrap } from "./safely";
import { toMicroseconds } from "./series";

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
  describeError: (error: Error) => string = String,
): void {
  for (const name of ["compile", "instantiate"]) {
    for (const streaming of [false, true]) {
      wrap(WebAssembly, streaming ? `${name}Streaming` : name, (call, [source]: [unknown]) => {
        const called_ms = now();
        const bytes = (source as ArrayBuffer | undefined)?.byteLength;
        if (!streaming && !bytes) return call(); // a module that is already compiled
        let response: Response | undefined;
        Promise.resolve(source as Response).then((arrived) => {
          response = arrived;
        }, ignore);
        return whenSettled(call(), (failed, error) => {
          const end_ms = now();
          const url = response?.url ?? "";
          const downloaded_ms = downloadEnd(url);
          const start_ms = Math.min(Math.max(called_ms, downloaded_ms ?? 0), end_ms);
          const overlap_us = downloaded_ms ? toMicroseconds(start_ms - called_ms) : null;
          observer({
            name: "wasm.compile",
            labels: { module: bytes ? `${bytes} bytes` : fileName(url) },
            start_ms,
            end_ms,
            facts: bytes ? { bytes } : { download_overlap_us: overlap_us },
            ...(failed && {
              failure: failureCode(streaming, response),
              detail: describeError(error as Error),
            }),
          });
        });
      });
    }
  }
}
