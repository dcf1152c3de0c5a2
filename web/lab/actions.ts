// Times a script's actions on the page's clock. Times are since the epoch, to outlast a navigation.
import { now } from "../probe/clock";
import { safely } from "../probe/safely";

const INPUTS = ["pointerdown", "keydown", "beforeinput", "input", "wheel"];
const ANY_CHANGE = { subtree: true, childList: true, attributes: true, characterData: true };

export interface ActionClock {
  /** Watches for `isOver` to turn from false to true; with `mayBeOver`, to be true. */
  watch(id: number, isOver: () => unknown, mayBeOver: boolean): void;
  /** The watched action's start and end, once it is over. */
  over(id: number): Promise<[start_ms: number, end_ms: number]> | undefined;
  /** Stops watching. Gives whether `isOver` was ever false. */
  abandon(id: number): boolean;
}

interface Watch {
  over: Promise<[number, number]>;
  stop(): boolean;
}

const sinceEpoch = (time_ms = now()): number => performance.timeOrigin + time_ms;

function watch(isOver: () => unknown, mayBeOver: boolean): Watch {
  const begun_ms = now();
  // Not caught the first time, so that a mistake in the expression reaches the script.
  const first = isOver();
  if (first instanceof Promise || typeof first === "function") {
    throw new TypeError("until must be an expression that is true or false");
  }
  let wasFalse = !first || mayBeOver;
  let input_ms: number | undefined;
  let frame = 0;
  let finish: (times: [number, number]) => void;
  const over = new Promise<[number, number]>((resolve) => {
    finish = resolve;
  });
  const changes = new MutationObserver(look);

  function onInput(event: Event): void {
    if (event.isTrusted) input_ms ??= Math.max(begun_ms, event.timeStamp);
  }

  function look(): void {
    if (!safely(isOver)) wasFalse = true;
    else if (wasFalse) {
      finish([sinceEpoch(input_ms ?? begun_ms), sinceEpoch()]);
      stop();
    }
  }

  function everyFrame(): void {
    frame = requestAnimationFrame(() => {
      everyFrame();
      look();
    });
  }

  function stop(): boolean {
    changes.disconnect();
    cancelAnimationFrame(frame);
    for (const type of INPUTS) removeEventListener(type, onInput, true);
    return wasFalse;
  }

  for (const type of INPUTS) addEventListener(type, onInput, { capture: true, passive: true });
  changes.observe(document, ANY_CHANGE);
  everyFrame();
  return { over, stop };
}

export function createActionClock(): ActionClock {
  const watches = new Map<number, Watch>();
  return {
    watch(id, isOver, mayBeOver) {
      watches.set(id, watch(isOver, mayBeOver));
    },
    over: (id) => watches.get(id)?.over,
    abandon: (id) => watches.get(id)?.stop() ?? true,
  };
}
