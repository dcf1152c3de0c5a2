import type { Report } from "../documents";
import type { Ledger } from "./ledger";
import { createOutbox, type Occasion, type Outbox } from "./outbox";
import { randomId } from "./recorder";
import { safely } from "./safely";
import { DEVICE_KEY, openStorage } from "./storage";
import type { Options, Tailmark } from "./types";

// The collector takes 256 KiB, and one more period's readings must still fit.
const FULL_AT_CHARACTERS = 200_000;

export interface Reporter extends Pick<Tailmark, "consent" | "beforeSend"> {
  /** Sends a snapshot if anything has changed. */
  flush(occasion?: Occasion): Promise<boolean>;
}

/** Decides what may leave the device, and hands it to the outbox. */
export function createReporter(
  options: Options,
  ledger: Ledger,
  report: Report,
  snapshot: () => Report,
  onConsent: (given: boolean) => void,
): Reporter {
  const sampled = Math.random() < (options.sample ?? 1);
  let allowed = false;
  let beforeSend: Parameters<Tailmark["beforeSend"]>[0] = (copy) => copy;
  let outbox: Outbox | undefined;
  let [unchanged, latest, arrived] = ["", "", ""];

  function consent(given: boolean): void {
    allowed = given && sampled;
    onConsent(given);
    const stored = options.storage === false ? undefined : openStorage();
    outbox ??= createOutbox(
      `${options.collector?.replace(/\/?(v1\/reports)?$/, "")}/v1/reports`,
      stored,
      (body, response) => {
        if (response?.ok && body === latest) arrived = body;
      },
      () => {
        report.conditions.reports_lost = Number(report.conditions.reports_lost ?? 0) + 1;
      },
    );
    if (!given) {
      outbox.clear();
      unchanged = "";
      delete stored?.[DEVICE_KEY];
    } else if (allowed && stored && options.deviceId !== false) {
      stored[DEVICE_KEY] ??= randomId();
      report.device_id = stored[DEVICE_KEY];
    }
  }

  function queue(): void {
    const copy = snapshot();
    const content = JSON.stringify({ ...copy, seq: 0 });
    ledger.full = content.length > FULL_AT_CHARACTERS;
    if (content === unchanged) return;
    copy.seq = ++report.seq;
    // If the hook throws, nothing is sent: it may be what removes something private.
    latest = "";
    const approved = beforeSend(copy);
    if (!approved) return;
    unchanged = content;
    latest = JSON.stringify(approved);
    outbox?.put(report.id, latest);
  }

  if (options.consent !== false) safely(() => consent(true));
  return {
    consent: (given) => safely(() => consent(given)),
    beforeSend(hook) {
      beforeSend = hook;
    },
    async flush(occasion) {
      if (!allowed || !options.collector) return false;
      safely(queue);
      const sending = latest;
      await outbox?.send(occasion);
      return !!sending && (arrived === sending || arrived === latest);
    },
  };
}
