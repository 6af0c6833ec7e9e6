// The other suites run on the native kernels wherever those are built. This one runs the engine without them.
import { policyContract } from "@agl/testing";
import { afterAll, expect, test, vi } from "vitest";
import { onnxPolicy } from "../src/index.js";
import { expectClose, expectRecorded, FAMILIES, fixture, log, open, tinyModel } from "./support.js";

vi.stubEnv("AGL_CPU_KERNELS", "onnx");
afterAll(() => vi.unstubAllEnvs());

policyContract("onnx without native kernels", onnxPolicy({ model: tinyModel() }));

test.each(FAMILIES)("%s has the log-probs, entropies and LoRA gradients of transformers and PEFT", async (family) => {
  const lines = [];
  const context = { log: { ...log, debug: (line) => lines.push(line) } };
  const policy = await open({ model: tinyModel(family), from: fixture(family, "adapter") }, context);
  expect(lines.join()).toContain("(ONNX Runtime)");
  await expectRecorded(policy, fixture(family));
});

test.each(["int8", "int4"])("%s weights are the same model as on the default kernels", async (weights) => {
  const options = { model: tinyModel("qwen2"), from: fixture("qwen2", "adapter"), weights };
  const score = async () => (await (await open(options)).logprobs([{ prompt: [5, 6], response: [7, 8] }]))[0].logprobs;
  const own = await score();
  vi.stubEnv("AGL_CPU_KERNELS", undefined);
  const others = await score().finally(() => vi.stubEnv("AGL_CPU_KERNELS", "onnx"));
  expectClose(own, others);
});
