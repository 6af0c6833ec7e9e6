import { join } from "node:path";
import { readSafetensors, writeSafetensors } from "@agl/gpu-core";
import { expect, test } from "vitest";
import {
  expectClose,
  expectRecorded,
  expectSameGradient,
  FAMILIES,
  fixture,
  given,
  gradientOf,
  open,
  scratch,
  tinyModel,
} from "./support.js";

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

const row = { prompt: [5, 6, 7], response: [8, 9, 10], dLogprobs: [-1, 0.5, -1] };
const score = async (policy) => (await policy.logprobs([row]))[0].logprobs;

test.each([
  ["int8", 0.1],
  ["int4", 1.5],
])("%s weights are one model to the sampler, the learner and an export", async (weights, near) => {
  const [model, from, whole, trained] = [tinyModel("qwen2"), fixture("qwen2", "adapter"), scratch(), scratch()];
  // A new adapter changes nothing, so this export is just the rounded weights.
  await (await open({ model, weights })).export(whole);
  const [policy, widened] = [await open({ model, weights, from }), await open({ model: whole, from })];
  expectClose(await score(policy), await score(widened));
  const gradient = (one) => gradientOf(one, () => one.forwardBackward([row], given));
  expectSameGradient(await gradient(policy), await gradient(widened));

  const [rounded, exact] = [await score(policy), await score(await open({ model, from }))];
  expectClose(rounded, exact, near);
  expect(() => expectClose(rounded, exact)).toThrow();
  const { tokens, logprobs } = await policy.sample({ prompt: row.prompt, maxTokens: 6, seed: 0 });
  expectClose(logprobs, (await policy.logprobs([{ prompt: row.prompt, response: tokens }]))[0].logprobs);

  await policy.export(trained, { merged: true });
  expectClose(await score(await open({ model: trained })), rounded);
});

test("a checkpoint opens only on weights of the precision that it was trained on", async () => {
  const [model, dir] = [tinyModel(), scratch()];
  await (await open({ model, weights: "int4" })).save(dir);
  await expect(open({ model, from: dir })).rejects.toThrow(/trained on int4 weights.*`weights: "int4"`/);
});

test("a tied model that stores another output layer uses that one, as transformers does", async () => {
  async function withOutputLayer(config) {
    const model = tinyModel("smollm2", config);
    const weights = await readSafetensors(join(model, "model.safetensors"));
    const { data, shape } = weights["model.embed_tokens.weight"];
    await writeSafetensors(join(model, "model.safetensors"), {
      ...weights,
      "lm_head.weight": { data: data.toReversed(), shape },
    });
    return score(await open({ model }));
  }
  expect(await withOutputLayer({ tie_word_embeddings: true })).toEqual(
    await withOutputLayer({ tie_word_embeddings: false }),
  );
});

test.each([
  [{ is_causal: false }, /is_causal = false/],
  [{ logit_softcap: 30 }, /logit_softcap = 30/],
  [{ rope_parameters: { rope_type: "default", partial_rotary_factor: 0.5 } }, /rope_parameters/],
])("refuses the setting %j by name", async (config, message) => {
  await expect(open({ model: tinyModel("smollm2", config) })).rejects.toThrow(message);
});
