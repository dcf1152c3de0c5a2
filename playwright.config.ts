import { defineConfig } from "@playwright/test";
import { BROWSER_FLAGS, findBrowser } from "./scripts/find-browser.mjs";

export default defineConfig({
  testDir: "tests/e2e",
  // Tests time real work, and a second browser would disturb the first.
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 15_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  use: {
    viewport: { width: 1366, height: 768 },
    launchOptions: { executablePath: findBrowser(), args: BROWSER_FLAGS },
  },
});
