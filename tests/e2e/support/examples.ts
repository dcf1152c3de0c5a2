import { spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { type BrowserContext, test as base, chromium, expect, type Page } from "@playwright/test";
import { BROWSER_FLAGS, findBrowser } from "../../../scripts/find-browser.mjs";
import type { Labels, Report, Series } from "../../../web/documents";
import { scratchFolder, TAILMARK, TOKEN } from "./server";

export { expect };

const NAMES = ["pyscript", "ort-worker", "transformers"] as const;
export type ExampleName = (typeof NAMES)[number];
/** Each URL ends in a slash. */
export type Examples = Record<ExampleName | "Collector", string>;

interface Fixtures {
  /**
   * Starts a browser on this test's profile, after closing the one before. A profile on disk is
   * needed because an incognito context caches nothing large.
   */
  launch(...flags: string[]): Promise<Page>;
  /** Sends the page's report now, and gives it as the collector holds it. */
  collected(page: Page): Promise<Report>;
}

export const test = base.extend<Fixtures, { examples: Examples }>({
  examples: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads this pattern
    async ({}, use) => {
      const folder = scratchFolder();
      const child = spawn(
        join(dirname(TAILMARK), "python"),
        ["-m", "examples", ...NAMES, "--store", join(folder, "store.sqlite")],
        { env: { ...process.env, TAILMARK_TOKEN: TOKEN }, stdio: ["ignore", "pipe", "inherit"] },
      );
      const exited = new Promise((done) => child.once("exit", done));
      const urls: Record<string, string> = {};
      for await (const line of createInterface(child.stdout)) {
        const [name = "", url = ""] = line.split(": ");
        urls[name] = url;
        if (name === "Collector") break;
      }
      expect(Object.keys(urls)).toEqual([...NAMES, "Collector"]);
      await use(urls as Examples);
      child.kill();
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
    { scope: "worker", timeout: 120_000 },
  ],

  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads this pattern
  async launch({}, use) {
    const profile = scratchFolder();
    const outside: string[] = [];
    const uncaught: string[] = [];
    let context: BrowserContext | undefined;
    await use(async (...flags) => {
      await context?.close();
      context = await chromium.launchPersistentContext(profile, {
        executablePath: findBrowser(),
        args: [
          ...BROWSER_FLAGS,
          "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
          ...flags,
        ],
      });
      context.on("request", (request) => {
        const { protocol, hostname, href } = new URL(request.url());
        if (protocol.startsWith("http") && hostname !== "127.0.0.1") outside.push(href);
      });
      context.on("weberror", (error) => uncaught.push(String(error.error())));
      return context.pages()[0] ?? context.newPage();
    });
    await context?.close();
    rmSync(profile, { recursive: true, force: true, maxRetries: 3 });
    expect(outside, "requests that left loopback").toEqual([]);
    expect(uncaught, "uncaught errors").toEqual([]);
  },

  async collected({ examples }, use) {
    await use(async (page) => {
      expect(await page.evaluate("tailmark.flush()"), "the collector took the report").toBe(true);
      const id = await page.evaluate("tailmark.report().id");
      const headers = { authorization: `Bearer ${TOKEN}` };
      const response = await fetch(`${examples.Collector}v1/reports/${id}`, { headers });
      expect(response.status).toBe(200);
      return response.json();
    });
  },
});

/** The series with this name and these labels. */
export const seriesOf = (report: Report, name: string, labels: Labels = {}): Series[] =>
  report.series.filter(
    (one) =>
      one.name === name && Object.entries(labels).every(([key, is]) => one.labels[key] === is),
  );

/** How many readings they hold together. */
export const countOf = (report: Report, name: string, labels: Labels = {}): number =>
  seriesOf(report, name, labels).reduce((total, one) => total + one.count, 0);
