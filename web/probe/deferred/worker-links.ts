import type { Report } from "../../documents";
import { now } from "../clock";
import { CHANNEL, type Greeting, type WorkerMessage } from "../link";
import { safely } from "../safely";
import type { Sink, Timing } from "../sink";

const MOST_OPEN = 1000;

export interface WorkerLinks {
  /** The page has one more worker, and will swallow its messages to us. */
  expect(): void;
  receive(worker: Worker, message: WorkerMessage): void;
  unlinked(): number;
}

/** The page's side of link.ts. */
export function createWorkerLinks(sink: Sink, report: Report): WorkerLinks {
  const openTimings = new WeakMap<Worker, Map<number | undefined, Timing>>();
  let unlinked = 0;
  let channel: BroadcastChannel | undefined;

  /** Open only while needed: a message on it would evict the page from the back/forward cache. */
  function tune(wanted = unlinked > 0): void {
    if (!wanted) {
      channel?.close();
      channel = undefined;
    } else if (!channel) {
      channel = new BroadcastChannel(CHANNEL);
      channel.onmessage = ({ data }: MessageEvent<Greeting>) => {
        if (data?.[0] === "hello") channel?.postMessage(["invite", data[1]]);
      };
    }
  }

  function receive(worker: Worker, message: WorkerMessage): void {
    let open = openTimings.get(worker);
    if (!open) {
      open = new Map();
      openTimings.set(worker, open);
      channel?.postMessage(["linked", message.__tailmark]);
      unlinked--;
      tune();
    }
    // Time origins drift apart when the device sleeps, which a message from the future gives away.
    const offset_ms = Math.min(message.origin_ms - performance.timeOrigin, now() - message.sent_ms);
    for (const call of message.calls) {
      if (call[0] === "dropped") report.dropped += call[1];
      else if (call[0] === "deadline") sink.deadline(call[1], call[2], call[3]);
      else if (call[0] === "hook") sink.hook(call[1], call[2]);
      else {
        const [step, sent, number] = call;
        const { start_ms, end_ms, failed } = sent;
        const timing = Object.assign(open.get(number) ?? sent, {
          // 0 is the start of the visit, on any thread.
          start_ms: start_ms && start_ms + offset_ms,
          end_ms: end_ms + offset_ms,
          failed,
          inWorker: true,
        });
        if (step === "end") open.delete(number);
        else if (open.size < MOST_OPEN) open.set(number, timing);
        sink[step](timing);
      }
    }
  }

  addEventListener("pagehide", () => tune(false));
  addEventListener("pageshow", () => safely(tune));
  return {
    receive,
    unlinked: () => unlinked,
    expect() {
      unlinked++;
      tune();
    },
  };
}
