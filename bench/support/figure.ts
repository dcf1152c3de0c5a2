/** One measured value. With `least` or `most` it has a target, and can miss. */
export interface Figure {
  name: string;
  value: number;
  /** Printed straight after the value. */
  unit: string;
  least?: number;
  most?: number;
  note?: string;
}

/** Hands a figure to the runner. */
export const publish = (figure: Figure): void => console.log(JSON.stringify(figure));
