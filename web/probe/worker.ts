// A worker's one import. Loaded twice, it is still one probe.
import { createReaders } from "./deferred/readers";
import { createForwarder } from "./forwarder";
import { hookWorkers } from "./hooks/workers";
import { createProbe } from "./probe";
import { ignore, safely } from "./safely";
import type { Probe } from "./types";

const scope = globalThis as unknown as { tailmark?: Probe };
if (!scope.tailmark) {
  const sink = createForwarder();
  // A worker's own workers never link, but one may answer the page's invitation.
  safely(() => hookWorkers(ignore));
  const readers = safely(() => createReaders(sink));
  scope.tailmark = createProbe(sink, (use) => readers && safely(() => use(readers)));
}

export const tailmark: Probe = scope.tailmark;
