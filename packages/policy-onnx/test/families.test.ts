import { expect, test } from "vitest";
import { expectClose, expectRecorded, FAMILIES, fixture, given, open, tinyModel } from "./support.js";

test.each(FAMILIES)("%s has the log-probs, entropies and LoRA gradients of transformers and PEFT", async (family) => {
  const policy = await open({ model: tinyModel(family), from: fixture(family, "adapter") });
  await expectRecorded(policy, fixture(family));
});

test.each(FAMILIES)("%s samples in 8 bits near the learner, whose own numbers stay exact", async (family) => {
  const options = { model: tinyModel(family), from: fixture(family, "adapter"), device: "cpu" };
  const [exact, rounded] = [await open(options), await open({ ...options, samplerPrecision: "int8" })];
  const prompt = [1, 2, 3];
  const { tokens, logprobs } = await rounded.sample({ prompt, maxTokens: 8, seed: 0 });
  const rows = [{ prompt, response: tokens }];
  const [expected] = await exact.logprobs(rows);
  expect(await rounded.logprobs(rows)).toEqual([expected]);
  expectClose(logprobs, expected.logprobs, 0.2);
  expect(() => expectClose(logprobs, expected.logprobs)).toThrow();
});

test.each(["float32", "int8"])("the %s sampler refuses weights that have diverged", async (samplerPrecision) => {
  const policy = await open({ model: tinyModel(), samplerPrecision, device: "cpu" });
  await policy.forwardBackward([{ prompt: [1, 2], response: [3], dLogprobs: [-1] }], given);
  await policy.optimStep({ learningRate: 1e38 });
  await policy.publish();
  await expect(policy.sample({ prompt: [1, 2], maxTokens: 2 })).rejects.toThrow(/learning ?rate/i);
});
