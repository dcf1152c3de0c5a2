// A worker's one import. Loaded twice, it is still one probe.
import { createForwarder } from "./forwarder";
import { createProbe } from "./probe";
import type { Probe } from "./types";

const scope = globalThis as unknown as { tailmark?: Probe };
scope.tailmark ??= createProbe(createForwarder());

export const tailmark: Probe = scope.tailmark;
