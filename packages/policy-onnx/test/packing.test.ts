import fc from "fast-check";
import { expect, test } from "vitest";
import { expectClose, expectSameGradient, fixture, given, gradientOf, open, tinyModel } from "./support.js";

const options = { model: tinyModel("qwen3"), from: fixture("qwen3", "adapter") };
const runs = { seed: 1, numRuns: 12 };

// With three tokens to choose from, rows often share a prefix, or are one another's.
const tokens = (minLength, maxLength) => fc.array(fc.integer({ min: 0, max: 2 }), { minLength, maxLength });
const pattern = (length, start = 0) => Array.from({ length }, (_, i) => (start + 7 * i) % 250);
const row = fc
  .record({
    system: fc.constantFrom(0, 20, 150),
    prompt: tokens(1, 4),
    response: tokens(0, 8),
    skip: fc.integer({ min: 2, max: 9 }),
    temperature: fc.constantFrom(1, 0.7),
  })
  .map(({ system, prompt, response, skip, temperature }) => ({
    prompt: [...pattern(system), ...prompt],
    response,
    temperature,
    mask: response.map((_, i) => Number((i + 1) % skip > 0)),
    dLogprobs: response.map((_, i) => Math.sin(i + skip)),
  }));

test("a gradient is that of its rows one by one, whatever their order and the micro-batch size", async () => {
  const [whole, small] = await Promise.all([open(options), open({ ...options, microBatchTokens: 25 })]);
  const property = fc.asyncProperty(fc.array(row, { minLength: 1, maxLength: 8 }), async (rows) => {
    const separate = await gradientOf(whole, () => Promise.all(rows.map((one) => whole.forwardBackward([one], given))));
    expectSameGradient(await gradientOf(whole, () => whole.forwardBackward(rows, given)), separate);
    expectSameGradient(await gradientOf(small, () => small.forwardBackward(rows.toReversed(), given)), separate);
  });
  await fc.assert(property, runs);
});

test("a tree of many chunks has the gradient of its rows, each of which fits in one", async () => {
  const policy = await open(options);
  const rows = Array.from({ length: 12 }, (_, i) => ({
    prompt: [...pattern(140), ...pattern(20, i % 3)],
    response: pattern(150, i),
    dLogprobs: pattern(150, i).map(Math.sin),
  }));
  expectSameGradient(
    await gradientOf(policy, () => policy.forwardBackward(rows, given)),
    await gradientOf(policy, () => Promise.all(rows.map((one) => policy.forwardBackward([one], given)))),
  );
});

test("a warm cache, a cold cache and the learner agree after an update", async () => {
  const policy = await open(options);
  const property = fc.asyncProperty(fc.array(row, { minLength: 1, maxLength: 6 }), async (rows) => {
    const sampleAll = () => Promise.all(rows.map(({ prompt }, seed) => policy.sample({ prompt, seed, maxTokens: 5 })));
    await policy.forwardBackward(rows, given);
    await policy.optimStep({ learningRate: 0.01 });
    // This fills the cache from weights that are about to be replaced.
    await sampleAll();
    await policy.publish();
    const [cold, warm] = [await sampleAll(), await sampleAll()];
    const scores = await policy.logprobs(rows.map(({ prompt }, i) => ({ prompt, response: cold[i].tokens })));
    for (const [i, { tokens, logprobs }] of warm.entries()) {
      expect(tokens).toEqual(cold[i].tokens);
      expectClose(logprobs, cold[i].logprobs);
      expectClose(logprobs, scores[i].logprobs);
    }
  });
  await fc.assert(property, runs);
});
