import { spawn, spawnSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { proxyTo } from "./proxy";
import { scratchFolder } from "./server";

/** Playwright cannot drive Firefox ESR, so this only opens the page. Gives the call that ends it. */
export async function openInFirefox(url: string): Promise<() => Promise<void>> {
  const profile = scratchFolder();
  // Firefox's own traffic goes to a loopback proxy, where nothing forwards it.
  const deadEnd = await proxyTo(url, () => ({ status: 502 }));
  const port = Number(new URL(deadEnd.url).port);
  const proxy = { type: 1, http: "127.0.0.1", http_port: port, ssl: "127.0.0.1", ssl_port: port };
  const lines = Object.entries(proxy).map(
    ([key, value]) => `user_pref("network.proxy.${key}", ${JSON.stringify(value)});`,
  );
  writeFileSync(join(profile, "user.js"), lines.join("\n"));
  const command = spawnSync("firefox-esr", ["--version"]).error ? "firefox" : "firefox-esr";
  const flags = ["--headless", "--no-remote", "--profile", profile];
  const firefox = spawn(command, [...flags, url], { stdio: "ignore" });
  const exited = new Promise((done) => firefox.once("close", done));
  return async () => {
    firefox.kill();
    await exited;
    deadEnd.close();
    rmSync(profile, { recursive: true, force: true, maxRetries: 3 });
  };
}
