import type { Observation } from "./observation";
import { fileName } from "./resources";
import { toMicroseconds } from "./series";
import type { CompileCall } from "./wasm";

function failureCode({ bytes, response }: CompileCall): string {
  if (bytes !== undefined) return "wasm_compile";
  if (!response?.ok) return "wasm_fetch";
  return response.headers.get("content-type") === "application/wasm" ? "wasm_compile" : "wasm_mime";
}

/**
 * A streaming call also waits for the download, so the stage is the part after `downloadEnd`, and
 * the rest is the fact `download_overlap_us`.
 */
export function describeCompile(
  call: CompileCall,
  downloadEnd: (url: string) => number | undefined,
): Observation {
  const { bytes, end_ms } = call;
  const url = call.response?.url ?? "";
  const downloaded_ms = downloadEnd(url);
  const start_ms = Math.min(Math.max(call.start_ms, downloaded_ms ?? 0), end_ms);
  const overlap_us = downloaded_ms ? toMicroseconds(start_ms - call.start_ms) : null;
  return {
    name: "wasm.compile",
    labels: { module: bytes === undefined ? fileName(url) : `${bytes} bytes` },
    start_ms,
    end_ms,
    facts: bytes === undefined ? { download_overlap_us: overlap_us } : { bytes },
    failure: call.error && failureCode(call),
  };
}
