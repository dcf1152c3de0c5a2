import { now } from "../clock";
import type { Ledger } from "../ledger";

/**
 * Fails the oldest watched stage if it is past its deadline, so that stages which the app never
 * ends cannot stop new ones from being watched. It is a miss whenever it ends.
 */
export function giveUpOldest(ledger: Ledger): boolean {
  const [oldest] = ledger.watched;
  if (!oldest?.slot || now() - oldest.start_ms <= oldest.slot.deadline_ms) return false;
  oldest.end_ms = now();
  oldest.failed = true;
  ledger.end(oldest);
  return true;
}
