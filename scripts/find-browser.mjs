// Where the tests' and the benchmark's browser is. Run directly, prints its path, if any.
import { statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "@playwright/test";

const COMMANDS = [
  "google-chrome",
  "google-chrome-stable",
  "chromium",
  "chromium-browser",
  "microsoft-edge",
  "chrome.exe",
  "msedge.exe",
];
const MACOS_APPS = ["Google Chrome", "Chromium", "Microsoft Edge"];
const WINDOWS_ROOTS = ["PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"];
const WINDOWS_APPS = [
  "Google/Chrome/Application/chrome.exe",
  "Microsoft/Edge/Application/msedge.exe",
];

/** WebGPU on the software adapter, and no traffic of the browser's own. */
export const BROWSER_FLAGS = [
  "--enable-unsafe-webgpu",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-domain-reliability",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
];

/** @param {string} path */
const isFile = (path) => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

/** @param {string} command */
const onPath = (command) =>
  (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, command));

/** @returns {string | undefined} */
export function findBrowser() {
  const chosen = process.env.TAILMARK_BROWSER;
  if (chosen) {
    const found = [chosen, ...onPath(chosen)].find(isFile);
    if (found) return found;
    throw new Error(`TAILMARK_BROWSER is ${chosen}, which does not exist. Correct or unset it.`);
  }
  const windowsRoots = WINDOWS_ROOTS.flatMap((name) => process.env[name] ?? []);
  return [
    ...COMMANDS.flatMap(onPath),
    ...MACOS_APPS.map((app) => `/Applications/${app}.app/Contents/MacOS/${app}`),
    ...WINDOWS_APPS.flatMap((app) => windowsRoots.map((root) => join(root, app))),
    chromium.executablePath(),
  ].find(isFile);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  try {
    console.log(findBrowser() ?? "");
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
}
