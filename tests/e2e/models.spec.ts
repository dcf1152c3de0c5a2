import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { makeModels } from "./support/models";
import { proxyTo, type Relay } from "./support/proxy";
import { serve } from "./support/server";
import { expect, only, outcomeOf, QUICK, survey, test } from "./support/survey";

let file: (name: string) => string;
test.beforeAll(() => {
  file = makeModels("--with-scikit-learn");
});

test("a plan's models run: bundled, trained, with external weights, with real inputs", async ({
  page,
}) => {
  const workload = (model: string, settings = "") =>
    `[[workload]]\n[[workload.step]]\nmodel = ${JSON.stringify(model)}\n${settings}\n`;
  const server = await serve(
    `backends = ["wasm"]\ntrials = 10\nwarmup = 1\ndeadline = "10s"\nmiss_rate = "30%"\n${[
      workload("keyword-spotter"),
      workload("mobilenet"),
      workload(
        "hf:Xenova/all-MiniLM-L6-v2/onnx/model_quantized.onnx",
        "dims = { batch_size = 1, sequence_length = 16 }\nranges = { input_ids = [1000, 30000] }",
      ),
      workload(file("external.onnx"), "shapes = { x = [7, 64] }"),
      workload(file("mixed.onnx"), `inputs = ${JSON.stringify(file("good.npz"))}`),
    ].join("")}`,
  );
  const { result } = await survey(page, server.url);
  expect(result.failures).toEqual([]);
  const steady = result.stages.filter((stage) => stage.name === "inference");
  expect(steady.map(({ labels, count }) => [labels.model, labels.shape, count])).toEqual([
    ["keyword-spotter", "1×1×49×10", 10],
    ["mobilenet", "1×3×96×96", 10],
    ["all-MiniLM-L6-v2", "1×16", 10],
    ["external", "7×64", 10],
    ["mixed", "1×5", 10],
  ]);
  expect(steady[2]?.facts.untrained).toBe(false);
  expect(steady[4]?.facts).toMatchObject({ inputs: "real and seeded", input_samples: 2 });
  expect(result.candidates[2]?.sentence).toContain(
    "On time: all-MiniLM-L6-v2 on wasm (input 1×16)",
  );
  await server.close();
});

test.describe("files dropped on a page that has booted", () => {
  let page: Page;
  let proxy: Relay;

  test.beforeAll(async ({ browser, server }) => {
    page = await browser.newPage();
    proxy = await proxyTo(server.url);
    await survey(page, `${proxy.url}${QUICK}&trials=20&deadline=1s`);
  });
  test.afterAll(async () => {
    await page.close();
    proxy.close();
  });

  async function drop(...names: string[]) {
    await page.evaluate(() => {
      window.tailmarkSurvey.outcome = null;
    });
    const files = names.map((name) => ({ name, bytes: [...readFileSync(file(name))] }));
    const dataTransfer = await page.evaluateHandle((given) => {
      const transfer = new DataTransfer();
      for (const { name, bytes } of given)
        transfer.items.add(new File([Uint8Array.from(bytes)], name));
      return transfer;
    }, files);
    await page.dispatchEvent("body", "drop", { dataTransfer });
    const outcome = await outcomeOf(page);
    expect(outcome.delivery).toBe("arrived");
    return outcome;
  }

  test("int64, bool and float16 inputs with open dimensions are seeded", async () => {
    const before = proxy.seen.length;
    const { result } = await drop("mixed.onnx");
    expect(only(result.stages, "inference")).toMatchObject({
      count: 20,
      labels: { shape: "1×128" },
    });
    expect(result.notes.join()).toContain("batch = 1, length = 128 was assumed");
    // Neither the file nor its name leaves the device.
    const sent = proxy.seen.slice(before).filter(({ method }) => method !== "GET");
    expect(sent.length).toBeGreaterThan(0);
    for (const { body } of sent) {
      expect(JSON.parse(body).format).toBe(1);
      expect(body).not.toMatch(/mixed|Gather/);
    }
  });

  test("a scikit-learn export runs", async () => {
    const { result } = await drop("forest.onnx");
    expect(only(result.stages, "inference")).toMatchObject({ count: 20, labels: { shape: "1×4" } });
    expect(result.notes.join()).toContain("output_probability");
  });

  test("external weights and a .npy come along", async () => {
    const { result } = await drop("weights.bin", "rows.npy", "external.onnx");
    expect(only(result.stages, "inference")).toMatchObject({
      count: 20,
      labels: { shape: "3×64" },
    });
  });

  test("a trial that fails is a miss", async () => {
    const { result } = await drop("mixed.onnx", "half-bad.npz");
    expect(only(result.stages, "inference")).toMatchObject({ count: 10, failed: 10, misses: 10 });
    expect(result.verdict).toBe("fail");
  });

  for (const [code, detail, ...names] of [
    ["model_corrupt", "protobuf", "corrupt.onnx"],
    ["unsupported_operator", "Teleport", "unsupported.onnx"],
    ["external_data", "weights.bin", "external.onnx"],
    ["run_failed", "Gather", "mixed.onnx", "bad.npz"],
    ["inputs_invalid", "Did you mean 'ids'?", "mixed.onnx", "misnamed.npz"],
  ] as [string, string, ...string[]][]) {
    test(`${names.join(" with ")} ends in ${code}`, async () => {
      const { result } = await drop(...names);
      expect(result.failures).toMatchObject([{ code, detail: expect.stringContaining(detail) }]);
      expect(result.verdict).toBe("fail");
      await expect(page.locator("#result")).toContainText(result.failures[0]?.remedy as string);
    });
  }
});
