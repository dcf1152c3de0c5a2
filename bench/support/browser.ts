import { chromium, type Page } from "@playwright/test";
import { BROWSER_FLAGS, findBrowser } from "../../scripts/find-browser.mjs";
import type { Report, Series } from "../../web/documents";

// The browser's own start-up would otherwise run into the page's.
const SETTLE_MS = 1000;

/** A new browser with an empty profile on disk: an incognito one caches unlike a user's. */
export async function withFreshPage<T>(work: (page: Page) => Promise<T>): Promise<T> {
  const context = await chromium.launchPersistentContext("", {
    executablePath: findBrowser(),
    args: BROWSER_FLAGS,
    viewport: { width: 1366, height: 768 },
  });
  try {
    const page = context.pages()[0] ?? (await context.newPage());
    await page.waitForTimeout(SETTLE_MS);
    return await work(page);
  } finally {
    await context.close();
  }
}

/** Opens a page, and gives the time from navigation start until its verdict is in the DOM. */
export async function timeToVerdict_ms(page: Page, url: string, timeout_ms: number) {
  await page.addInitScript(() => {
    new MutationObserver((_, observer) => {
      if (!document.querySelector(".verdict-sentence")) return;
      console.info("verdict", performance.now());
      observer.disconnect();
    }).observe(document, { childList: true, subtree: true });
  });
  page.on("pageerror", (error) => console.error(error.message));
  const [message] = await Promise.all([
    page.waitForEvent("console", {
      predicate: (one) => one.text().startsWith("verdict "),
      timeout: timeout_ms,
    }),
    page.goto(url, { waitUntil: "commit" }),
  ]);
  return Number(message.text().split(" ")[1]);
}

export interface Survey {
  verdict_ms: number;
  /** The report as it was posted. */
  posted: string;
  /** The steady state of a backend. */
  inference(backend: string): Series;
}

/** Runs the product's page. One that failed anywhere did less work, and gives no figure. */
export function survey(url: string, timeout_ms = 180_000): Promise<Survey> {
  return withFreshPage(async (page) => {
    const verdict_ms = await timeToVerdict_ms(page, url, timeout_ms);
    await page.waitForFunction("tailmarkSurvey.outcome");
    const { report: posted, delivery } = await page.evaluate<{ report: string; delivery: string }>(
      "({ ...tailmarkSurvey.outcome, result: null })",
    );
    const report: Report = JSON.parse(posted);
    if (report.failures.length || delivery !== "arrived") {
      throw new Error(`Delivery: ${delivery}. Failures: ${JSON.stringify(report.failures)}`);
    }
    const inference = (backend: string): Series => {
      const found = report.series.find(
        ({ name, labels }) => name === "inference" && labels.backend === backend,
      );
      if (!found) throw new Error(`The report has no trials on ${backend}.`);
      return found;
    };
    return { verdict_ms, posted, inference };
  });
}
