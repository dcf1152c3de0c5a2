export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] as number) + (sorted[Math.ceil(middle)] as number)) / 2;
}

/**
 * The median of readings from a clock that steps, interpolated within the step that holds it.
 * A plain median of a fast model moves in jumps larger than the difference that is looked for.
 */
export function groupedMedian(readings: number[], step: number): number {
  const steps = readings.map((reading) => Math.round(reading / step)).sort((a, b) => a - b);
  const middle = steps[steps.length >> 1] as number;
  const below = steps.indexOf(middle);
  const ties = steps.lastIndexOf(middle) - below + 1;
  return (middle - 0.5 + (steps.length / 2 - below) / ties) * step;
}
