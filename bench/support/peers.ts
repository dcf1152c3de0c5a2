import { execSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { buildSync } from "esbuild";

// Over 40 MB that only the benchmarks need, so they are not among the development dependencies.
export const PEERS = {
  "@grafana/faro-web-sdk": "2.13.0",
  "@opentelemetry/api": "1.9.1",
  "@opentelemetry/exporter-trace-otlp-http": "0.223.3",
  "@opentelemetry/otlp-transformer": "0.223.3",
  "@opentelemetry/sdk-trace-web": "2.12.1",
  boomerangjs: "1.815.1",
  "web-vitals": "6.2.3",
};
const FOLDER = resolve(".cache/bench/peers");

/** Installs the peers unless they are there, and gives their `node_modules`. */
export function installPeers(): string {
  const wanted = JSON.stringify({ private: true, dependencies: PEERS });
  const stamp = join(FOLDER, "installed.json");
  if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== wanted) {
    mkdirSync(FOLDER, { recursive: true });
    writeFileSync(join(FOLDER, "package.json"), wanted);
    execSync("npm install --ignore-scripts --no-audit --no-fund", { cwd: FOLDER });
    writeFileSync(stamp, wanted);
  }
  return join(FOLDER, "node_modules");
}

/** A minified classic script, from source that imports the peers. */
export function bundleWithPeers(contents: string): string {
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: installPeers() },
    bundle: true,
    minify: true,
    target: "es2022",
    legalComments: "none",
    write: false,
  });
  return outputFiles[0]?.text as string;
}
