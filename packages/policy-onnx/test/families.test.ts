import { join } from "node:path";
import { readSafetensors, writeSafetensors } from "@agl/gpu-core";
import { mean } from "@agl/utils";
import fc from "fast-check";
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
  readJson,
  scratch,
  tinyModel,
} from "./support.js";

test.each(FAMILIES)("%s has the log-probs, entropies and LoRA gradients of transformers and PEFT", async (family) => {
  const policy = await open({ model: tinyModel(family), from: fixture(family, "adapter") });
  await expectRecorded(policy, fixture(family));
});

test.each(FAMILIES)("%s is near them in bfloat16, where the learner still agrees with the sampler", async (family) => {
  const options = { model: tinyModel(family), from: fixture(family, "adapter"), device: "cpu" };
  const policy = await open({ ...options, arithmetic: "bfloat16" });
  const { rows } = readJson(fixture(family), "expected.json");
  const errors = [];
  const loss = (scores, row) => {
    errors.push(...scores.logprobs.map((value, i) => Math.abs(value - row.logprobs[i])));
    return given(scores, row);
  };
  const gradient = await gradientOf(policy, () => policy.forwardBackward(rows, loss, { entropy: true }));
  const recorded = Object.entries(await readSafetensors(fixture(family, "gradients.safetensors")));
  const normOf = (of) => Math.hypot(...recorded.map(([name, { data }]) => Math.hypot(...data.map(of(name)))));
  // The tiny Gemma magnifies rounding, as much in PyTorch's bfloat16 as in ours.
  const slack = family === "gemma3" ? 3 : 1;
  expect(mean(errors)).toBeLessThan(0.02 * slack);
  expect(normOf((name) => (value, i) => value - gradient[name][i])).toBeLessThan(
    0.07 * slack * normOf(() => (value) => value),
  );

  const { tokens, logprobs } = await policy.sample({ prompt: [1, 2, 3], maxTokens: 40, seed: 1 });
  await policy.publish();
  expectClose(logprobs, (await policy.logprobs([{ prompt: [1, 2, 3], response: tokens }]))[0].logprobs);
});

test.each(["float32", "float16"])("a model that is stored in %s is not rounded unless that is asked", async (dtype) => {
  const options = { model: tinyModel("smollm2", { dtype }), from: fixture("smollm2", "adapter") };
  await expectRecorded(await open({ ...options, arithmetic: undefined }), fixture("smollm2"));
});

test.each(["gemma3", "lfm2"])("%s treats a row in any tree, and across chunks, as it does alone", async (family) => {
  const policy = await open({ model: tinyModel(family), from: fixture(family, "adapter") });
  const tokens = (minLength, maxLength) => fc.array(fc.nat(1), { minLength, maxLength, size: "max" });
  const branches = fc.array(fc.record({ prompt: tokens(1, 9), response: tokens(1, 9) }), {
    minLength: 3,
    maxLength: 8,
  });
  // A trunk of 505 puts the end of a chunk among the branches.
  const property = fc.asyncProperty(fc.constantFrom(0, 505), branches, async (length, some) => {
    const trunk = Array.from({ length }, (_, i) => i % 251);
    const rows = some.map(({ prompt, response }) => ({
      prompt: [...trunk, ...prompt],
      response,
      dLogprobs: response.map((_, i) => Math.cos(i)),
    }));
    const together = await policy.logprobs(rows);
    const apart = await gradientOf(policy, async () => {
      for (const [i, row] of rows.entries()) {
        const loss = (scores) => {
          expectClose(scores.logprobs, together[i].logprobs);
          return given(scores, row);
        };
        await policy.forwardBackward([row], loss);
      }
    });
    expectSameGradient(await gradientOf(policy, () => policy.forwardBackward(rows, given)), apart);
  });
  await fc.assert(property, { seed: 2, numRuns: 5 });
});

test.each([
  ["gemma3", { layer_types: null, sliding_window_pattern: 2, rope_parameters: null, rope_local_base_freq: 10_000 }],
  ["lfm2", { layer_types: null, intermediate_size: 1, block_ff_dim: 48, block_use_swiglu: true, num_heads: 4 }],
  ["smollm3", { no_rope_layers: null, no_rope_layer_interval: 2, rope_parameters: null, rope_theta: 2e6 }],
])("%s reads its settings as transformers 4 wrote them too", async (family, config) => {
  await expectRecorded(
    await open({ model: tinyModel(family, config), from: fixture(family, "adapter") }),
    fixture(family),
  );
});

test("LoRA's targets are the model's own", async () => {
  const asked = open({ model: tinyModel("lfm2"), lora: { targets: ["o_proj"] } });
  await expect(asked).rejects.toThrow(/has o_proj, which this model lacks\. Choose from in_proj, out_proj, w1/);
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
  ["int8", "qwen2", 0.1],
  ["int4", "qwen2", 1.5],
  ["int8", "gemma3", 0.2],
  ["int4", "lfm2", 1.5],
])("%s weights of %s are one model to the sampler, the learner and an export", async (weights, family, near) => {
  const [model, from, whole, trained] = [tinyModel(family), fixture(family, "adapter"), scratch(), scratch()];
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
