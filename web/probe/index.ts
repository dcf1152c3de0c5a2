// The ES module's entry.
import { attach } from "./deferred";
import { startPage } from "./page";
import type { Options, Tailmark } from "./types";

export type * from "./types";

/** Call it on the page, before the app loads its runtimes. Without `collector`, nothing is sent. */
export const init = (options: Options = {}): Tailmark =>
  startPage({ ...options }, async () => ({ attach }));
