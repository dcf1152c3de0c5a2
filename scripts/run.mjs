// npm's way into scripts/tasks.py: finds a Python that is new enough, under any of its names.
import { spawn, spawnSync } from "node:child_process";
import { constants } from "node:os";
import { fileURLToPath } from "node:url";

const VERSIONED = ["3.14", "3.13", "3.12", "3.11"].map((version) => `python${version}`);
const IS_NEW_ENOUGH = "import sys; sys.exit(sys.version_info < (3, 11))";
const PARENT_CHECK_MS = 500;

const chosen = process.env.TAILMARK_PYTHON;
const candidates = chosen ? [chosen] : ["python3", "python", "py", ...VERSIONED];
const python = candidates.find((name) => spawnSync(name, ["-c", IS_NEW_ENOUGH]).status === 0);
if (!python) {
  console.error(
    `Found no Python 3.11 or newer (tried ${candidates.join(", ")}). ` +
      "Install one, or give its path in TAILMARK_PYTHON.",
  );
  process.exit(2);
}

const task = spawn(python, ["-m", "scripts.tasks", ...process.argv.slice(2)], {
  cwd: fileURLToPath(new URL("..", import.meta.url)),
  stdio: "inherit",
});
// A terminal's Ctrl+C reaches the task by itself, and a second one would cut its shutdown short.
process.on("SIGINT", () => process.stdin.isTTY || task.kill("SIGINT"));
process.on("SIGTERM", () => task.kill("SIGTERM"));
// npm passes a signal to its shell, and Debian's dies without passing it on: a server would stay.
if (process.env.npm_lifecycle_event) {
  const shell = process.ppid;
  const watch = setInterval(() => {
    if (process.ppid === shell) return;
    clearInterval(watch);
    task.kill("SIGTERM");
  }, PARENT_CHECK_MS);
}
task.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
