import type { WorkerLinks } from "../deferred/worker-links";
import type { Later } from "../probe";
import { safely, wrap } from "../safely";

/**
 * Listens to each worker just before the app first does, so that our messages can be swallowed.
 * `Worker` itself stays as it is.
 */
export function hookWorkers(later: Later<WorkerLinks>): void {
  const { prototype } = Worker;
  // Looked up at each call, since a framework may patch the inherited method after us.
  const listen = (worker: unknown, ...given: [string, EventListener]): void =>
    EventTarget.prototype.addEventListener.apply(worker, given);
  const known = new WeakSet<object>();

  function adopt(worker: Worker): void {
    if (known.has(worker)) return;
    known.add(worker);
    listen(worker, "message", (event) => {
      const { data } = event as MessageEvent;
      if (!data?.__tailmark) return;
      event.stopImmediatePropagation();
      later((links) => links.receive(worker, data));
    });
    later((links) => links.expect(worker));
  }

  const adoptFirst = (call: () => unknown, _: unknown[], worker: unknown): unknown => {
    safely(() => adopt(worker as Worker));
    return call();
  };
  const onmessage = Object.getOwnPropertyDescriptor(prototype, "onmessage") as PropertyDescriptor;
  wrap(onmessage, "set", adoptFirst);
  Object.defineProperty(prototype, "onmessage", onmessage);
  wrap(prototype, "addEventListener", (_, given: [string, EventListener], worker) =>
    adoptFirst(() => listen(worker, ...given), given, worker),
  );
}
