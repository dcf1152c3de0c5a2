import { now } from "./clock";
import { CHANNEL, type Forwarded, type Greeting, type WorkerMessage } from "./link";
import { randomId } from "./recorder";
import { clean, safely } from "./safely";
import type { Sink, Timing } from "./sink";

// An app may attach its listener, and so make the page ready for us, a while after `new Worker`.
const HELLO_DELAYS_MS = [0, 20, 50, 100, 200, 500, 1000, 2000, 5000, 15_000];
const GIVE_UP_MS = 30_000;
const MOST_UNSENT = 5000;
// Past this many messages in one burst, calls are batched, so that the page is not flooded.
const BURST_MS = 100;
const MOST_MESSAGES_IN_A_BURST = 200;
const BATCH = 500;

/** The worker's side of link.ts. A call goes out at once: the work that follows may block. */
export function createForwarder(): Sink {
  const id = randomId();
  const post = self.postMessage.bind(self) as (message: WorkerMessage) => void;
  const numbers = new WeakMap<Timing, number>();
  let calls: Forwarded[] = [];
  let [begun, dropped, burstStart_ms, burstMessages] = [0, 0, 0, 0];
  let linked = false;
  let batchTimer: ReturnType<typeof setTimeout> | undefined;

  function send(batch: Forwarded[]): void {
    post({ __tailmark: id, origin_ms: performance.timeOrigin, sent_ms: now(), calls: batch });
  }

  function flush(): void {
    clearTimeout(batchTimer);
    batchTimer = undefined;
    const batch: Forwarded[] = dropped ? [...calls, ["dropped", dropped]] : calls;
    [calls, dropped] = [[], 0];
    if (batch.length) safely(() => send(batch));
  }

  function forward(call: Forwarded): void {
    calls.push(call);
    if (!linked) return;
    if (now() - burstStart_ms > BURST_MS) [burstStart_ms, burstMessages] = [now(), 0];
    if (++burstMessages <= MOST_MESSAGES_IN_A_BURST || calls.length >= BATCH) flush();
    else batchTimer ??= setTimeout(flush, BURST_MS);
  }

  /** Only what can be cloned: no callback, and labels as text. */
  function portable({ onMiss: _, labels, ...timing }: Timing): Timing {
    const pairs = Object.entries(labels ?? {}).map(([label, value]) => [label, clean(value)]);
    return { ...timing, name: clean(timing.name), labels: Object.fromEntries(pairs) };
  }

  safely(() => {
    const channel = new BroadcastChannel(CHANNEL);
    let invited = false;
    const hello = (): void => safely(() => channel.postMessage(["hello", id] satisfies Greeting));
    channel.onmessage = ({ data }: MessageEvent<Greeting>) => {
      if (data?.[1] !== id) return;
      if (data[0] === "invite" && !invited) {
        invited = true;
        send([]);
      } else if (data[0] === "linked") {
        linked = true;
        channel.close();
        flush();
      }
    };
    for (const delay_ms of HELLO_DELAYS_MS) delay_ms ? setTimeout(hello, delay_ms) : hello();
    setTimeout(() => channel.close(), GIVE_UP_MS);
  });

  const hasRoom = (): boolean => calls.length < MOST_UNSENT;
  return {
    begin(timing) {
      if (!hasRoom()) return;
      numbers.set(timing, ++begun);
      forward(["begin", { ...portable(timing), start_ms: timing.start_ms || now() }, begun]);
    },
    end(timing) {
      // What has begun must end, or the page would take it for hung.
      if (hasRoom() || numbers.has(timing)) forward(["end", portable(timing), numbers.get(timing)]);
      else dropped++;
    },
    deadline: (...given) => hasRoom() && forward(["deadline", ...structuredClone(given)]),
    hook: (...given) => hasRoom() && forward(["hook", ...given]),
  };
}
