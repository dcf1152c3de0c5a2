import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { meddleWithOrt } from "../../tests/e2e/support/models";
import type { Planted } from "./planted-faults";

/** Code that makes `performance.now` move in steps, as fingerprinting protection does. */
export const coarseClock = (step_ms: number): string =>
  `{ const now = performance.now.bind(performance);
     performance.now = () => Math.floor(now() / ${step_ms}) * ${step_ms}; }`;

const spin = (ms: string | number): string =>
  `for (const end = performance.now() + (${ms}); performance.now() < end; );`;

/** A proxy that plants a fault between the browser and the site. Workers cannot avoid it. */
export async function plantBefore(target: string, fault: Planted) {
  let linkFree_ms = 0;
  const server = createServer((incoming, outgoing) => {
    const { method, url: path = "/" } = incoming;
    const { stall, create_ms, clock_step_ms, mbps } = fault;
    const meddled =
      (stall || create_ms) &&
      meddleWithOrt(path, create_ms ? spin(create_ms) : "", stall ? spin(stall) : "");
    if (meddled) return void outgoing.writeHead(200, meddled.headers).end(meddled.body);

    const prefix = clock_step_ms && path.endsWith("ort-worker.js") && coarseClock(clock_step_ms);
    const headers = { ...incoming.headers };
    if (prefix || fault.uncompressed) headers["accept-encoding"] = "identity";
    const forwarded = request(new URL(path, target), { method, headers }, async (answer) => {
      const sent = { ...answer.headers, ...fault.headers?.(path) };
      if (prefix) delete sent["content-length"];
      const kept = Object.entries(sent).filter(([, value]) => value);
      outgoing.writeHead(answer.statusCode ?? 502, Object.fromEntries(kept));
      if (prefix) outgoing.write(prefix);
      try {
        for await (const chunk of answer) {
          if (mbps) {
            linkFree_ms =
              Math.max(linkFree_ms, performance.now()) + (chunk.length * 8) / mbps / 1e3;
            await sleep(linkFree_ms - performance.now());
          }
          outgoing.write(chunk);
        }
        outgoing.end();
      } catch {
        outgoing.destroy();
      }
    });
    incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
