import type { Timing } from "./sink";

/**
 * What a request's stages leave of its total. Stages may overlap, so this follows their union.
 * Waiting for the first stage, or for a worker to take over from the page, is queue time.
 */
export function remainderOf(request: Timing, parts: Timing[]): Record<string, number> {
  let queue = 0;
  let unaccounted = 0;
  let reached_ms = request.start_ms;
  let previous: Timing | undefined;
  for (const part of parts.sort((a, b) => a.start_ms - b.start_ms)) {
    const gap_ms = Math.max(0, part.start_ms - reached_ms);
    if (!previous || (part.inWorker && !previous.inWorker)) queue += gap_ms;
    else unaccounted += gap_ms;
    reached_ms = Math.max(reached_ms, part.end_ms);
    previous = part;
  }
  return { queue, unaccounted: unaccounted + Math.max(0, request.end_ms - reached_ms) };
}
