import type { Report } from "../documents";
import { now } from "./clock";
import { CHANNEL, type Greeting, type WorkerMessage } from "./link";
import { safely, wrap } from "./safely";
import type { Sink, Timing } from "./sink";

const MOST_OPEN = 1000;

/** The page's side of link.ts. Returns a function that counts the workers that never linked. */
export function hookWorkers(sink: Sink, report: Report): () => number {
  const { prototype } = Worker;
  const listen = prototype.addEventListener;
  const known = new WeakSet<Worker>();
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

  /** Runs before the app adds a listener, so ours is the first and can swallow our messages. */
  function adopt(worker: Worker): void {
    if (known.has(worker)) return;
    known.add(worker);
    const open = new Map<number | undefined, Timing>();
    listen.call(worker, "message", (event) => {
      const message = (event as MessageEvent<Partial<WorkerMessage> | null>).data;
      if (!message?.__tailmark) return;
      event.stopImmediatePropagation();
      safely(() => receive(message as WorkerMessage, open));
    });
    unlinked++;
    tune();
  }

  function receive(message: WorkerMessage, open: Map<number | undefined, Timing>): void {
    if (!message.calls.length) {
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

  const adoptFirst = (call: () => unknown, _: unknown[], worker: unknown): unknown => {
    safely(() => adopt(worker as Worker));
    return call();
  };
  const onmessage = Object.getOwnPropertyDescriptor(prototype, "onmessage") as PropertyDescriptor;
  wrap(onmessage, "set", adoptFirst);
  Object.defineProperty(prototype, "onmessage", onmessage);
  wrap(prototype, "addEventListener", adoptFirst);
  addEventListener("pagehide", () => tune(false));
  addEventListener("pageshow", () => safely(tune));
  return () => unlinked;
}
