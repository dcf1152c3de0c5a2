import type { Facts, Labels } from "../documents";

/** Something that took time, on the clock of the page or worker that saw it. */
export interface Observation {
  name: string;
  labels: Labels;
  start_ms: number;
  end_ms: number;
  facts?: Facts;
  parent?: string;
  /** A code from core/failures.json, when it failed. */
  failure?: string;
  detail?: string;
}

export type Observer = (observation: Observation) => void;
