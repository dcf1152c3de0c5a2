import type { Report } from "../documents";
import { createOutbox, type Occasion, type Outbox } from "./outbox";
import { randomId } from "./recorder";
import { safely } from "./safely";
import { DEVICE_KEY, openStorage } from "./storage";
import type { Options, Tailmark } from "./types";

export interface Reporter extends Pick<Tailmark, "consent" | "beforeSend"> {
  /** Sends a snapshot if anything has changed. */
  flush(occasion?: Occasion): Promise<boolean>;
}

/** Decides what may leave the device, and hands it to the outbox. */
export function createReporter(
  options: Options,
  report: Report,
  snapshot: () => Report,
  onConsent: () => void,
): Reporter {
  const sampled = Math.random() < (options.sample ?? 1);
  let allowed = false;
  let beforeSend: Parameters<Tailmark["beforeSend"]>[0] = (copy) => copy;
  let outbox: Outbox | undefined;
  let unchanged = "";
  let latest = "";
  let arrived = "";
  let lost = 0;
  let seq = 0;

  function consent(given: boolean): void {
    allowed = given && sampled;
    if (given) onConsent();
    const stored = options.storage === false ? undefined : openStorage();
    outbox ??= createOutbox(
      `${options.collector?.replace(/\/?(v1\/reports)?$/, "")}/v1/reports`,
      (body, response) => {
        if (response?.ok && body === latest) arrived = body;
      },
      () => {
        report.conditions.reports_lost = ++lost;
      },
      stored,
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
    const content = JSON.stringify(copy);
    if (content === unchanged) return;
    copy.seq = ++seq;
    // If the hook throws, nothing is sent: it may be what removes something private.
    latest = "";
    const approved = beforeSend(copy);
    if (!approved) return;
    unchanged = content;
    latest = JSON.stringify(approved);
    outbox?.put(report.id, latest);
  }

  const consentSafely = (given: boolean): void => safely(() => consent(given));
  if (options.consent !== false) consentSafely(true);
  return {
    consent: consentSafely,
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
