import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Report } from "../../../web/documents";

const BIN = resolve(".venv", process.platform === "win32" ? "Scripts" : "bin");
export const TAILMARK = join(BIN, "tailmark");
export const TOKEN = "a-token-for-tests";

export const scratchFolder = () => mkdtempSync(join(tmpdir(), "tailmark-test-"));

export const python = (...parameters: string[]) =>
  execFileSync(join(BIN, "python"), parameters, { encoding: "utf8", maxBuffer: 1 << 28 });

export interface Server {
  /** Ends in a slash. */
  url: string;
  store: string;
  /** The report as the collector holds it; undefined if it has none with that id. */
  stored(id: string): Promise<Report | undefined>;
  close(): Promise<void>;
}

/** A real `tailmark serve` with a store of its own. `plan` is TOML text. */
export async function serve(plan?: string, flags: string[] = []): Promise<Server> {
  const folder = scratchFolder();
  const store = join(folder, "store.sqlite");
  const planFile = join(folder, "plan.toml");
  writeFileSync(planFile, plan ?? "");
  const ownStore = flags.includes("--demo") ? [] : ["--store", store];
  const child = spawn(TAILMARK, ["serve", planFile, "--port", "0", ...ownStore, ...flags], {
    env: { ...process.env, TAILMARK_TOKEN: TOKEN },
  });
  const exited = new Promise((done) => child.once("exit", done));
  let output = "";
  const url = await new Promise<string>((found, failed) => {
    child.stderr.on("data", (text) => {
      output += text;
    });
    child.stdout.on("data", (text) => {
      output += text;
      const origin = /https?:\/\/[^\s/]+(?=[\s/])/.exec(output);
      if (origin) found(`${origin[0]}/`);
    });
    exited.then(() => failed(new Error(`tailmark serve ended: ${output}`)));
  });
  return {
    url,
    store,
    async stored(id) {
      const headers = { authorization: `Bearer ${TOKEN}` };
      const response = await fetch(`${url}v1/reports/${id}`, { headers });
      return response.ok ? response.json() : undefined;
    },
    async close() {
      child.kill();
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
