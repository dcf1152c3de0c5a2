import { now } from "../probe/clock";

/** When the tab was hidden, on the page's clock. */
const hidden: { from_ms: number; until_ms: number }[] = [];

function noteVisibility(time_ms: number): void {
  const open = hidden.find((interval) => interval.until_ms === Infinity);
  if (document.visibilityState === "hidden") {
    if (!open) hidden.push({ from_ms: time_ms, until_ms: Infinity });
  } else if (open) open.until_ms = time_ms;
}

export function watchVisibility(): void {
  noteVisibility(0);
  // The event's own time: Python may have kept the handler waiting.
  document.addEventListener("visibilitychange", (event) =>
    noteVisibility(document.hidden ? event.timeStamp : now()),
  );
}

export const wasHidden = (start_ms: number, end_ms: number): boolean =>
  hidden.some(({ from_ms, until_ms }) => from_ms <= end_ms && start_ms <= until_ms);
