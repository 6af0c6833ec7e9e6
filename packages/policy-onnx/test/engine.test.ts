// Limits that only a large model or a small machine would reach, so these tests give the engine its memory plan.
import fc from "fast-check";
import { afterAll, expect, test, vi } from "vitest";
import { chooseDevice } from "../src/engine/devices.js";
import { openEngine } from "../src/engine/engine.js";
import { chooseToken } from "../src/engine/head.js";
import { planMemory } from "../src/engine/memory.js";
import { architectureOf } from "../src/models/config.js";
import { targetsOf } from "../src/models/lora.js";
import { expectClose, expectSameGradient, fixture, gradientOf, readJson } from "./support.js";

const { device } = await chooseDevice({ device: "cpu" });
afterAll(() => device.close());

const dir = fixture("smollm2", "model");
const config = readJson(dir, "config.json");
const architecture = architectureOf("tiny", config);
const lora = { rank: 4, alpha: 4, targets: targetsOf(architecture) };
const settings = { temperature: 1, topP: 1, topK: 0, stop: [], endTokens: [] };
const request = fc.record({
  prompt: fc.array(fc.integer({ min: 0, max: 2 }), { minLength: 1, maxLength: 8 }),
  maxTokens: fc.integer({ min: 1, max: 8 }),
  seed: fc.nat(3),
});

/** `read` counts the tokens that it has taken through the layers. */
async function engineWith(limits, options) {
  const counter = { read: 0 };
  function embed(y, table, tokens, scale) {
    counter.read += tokens.length;
    return device.embed(y, table, tokens, scale);
  }
  const counting = new Proxy(device, {
    get: (_, key) => (key === "embed" ? embed : (device[key].bind?.(device) ?? device[key])),
  });
  const engine = await openEngine(counting, {
    ...{ base: { model: "tiny" }, config, lora, dir, weightFiles: [`${dir}/model.safetensors`], learns: true },
    from: fixture("smollm2", "adapter"),
    memory: { ...planMemory(architecture, lora, 4, 8e9), ...limits },
    ...options,
  });
  return Object.assign(counter, engine, {
    optimStep: () => engine.optimStep({ learningRate: 0, weightDecay: 0, maxGradNorm: 1e9 }),
  });
}

/** Samples all the requests, and learns from every other reply. */
async function sampleAndLearn(engine, requests) {
  let readAgain;
  const gradient = await gradientOf(engine, async () => {
    const replies = await Promise.all(requests.map((one) => engine.sample({ ...settings, ...one })));
    const rows = replies
      .map(({ tokens }, i) => ({ prompt: requests[i].prompt, response: tokens }))
      .filter((_, i) => i % 2);
    const before = engine.read;
    await engine.learn({ rows }, (scores) => scores.map(({ logprobs }) => ({ dLogprobs: logprobs.map(Math.sin) })));
    await engine.settle(true);
    readAgain = engine.read - before;
  });
  return { gradient, readAgain };
}

test("the learner takes the sampler's activations, and its gradient is the same however many fit", async () => {
  const [alone, sharing] = [await engineWith({}, { learns: false }), await engineWith({})];
  const tight = await Promise.all(
    [{ microBatchTokens: 12 }, { keepTokens: 6 }, { cacheTokens: 9 }].map((limits) => engineWith(limits)),
  );
  const property = fc.asyncProperty(fc.array(request, { minLength: 2, maxLength: 10 }), async (requests) => {
    const [expected, shared] = [await sampleAndLearn(alone, requests), await sampleAndLearn(sharing, requests)];
    expect(expected.readAgain).toBeGreaterThan(0);
    expect(shared.readAgain).toBe(0);
    // The native kernels give a token the same bits in any batch.
    const expectSame = device.widensWeights ? expectSameGradient : (a, b) => expect(a).toEqual(b);
    expectSame(shared.gradient, expected.gradient);
    for (const engine of tight) expectSame((await sampleAndLearn(engine, requests)).gradient, expected.gradient);
  });
  await fc.assert(property, { seed: 1, numRuns: 10 });
});

test("a cache too small for all requests at once gives each the same reply", async () => {
  const [roomy, tight] = [await engineWith({}), await engineWith({ cacheTokens: 12 })];
  const property = fc.asyncProperty(fc.array(request, { minLength: 2, maxLength: 10 }), async (requests) => {
    const sampleAll = (engine) => Promise.all(requests.map((one) => engine.sample({ ...settings, ...one })));
    const expected = await sampleAll(roomy);
    for (const [i, { tokens, logprobs }] of (await sampleAll(tight)).entries()) {
      expect(tokens).toEqual(expected[i].tokens);
      expectClose(logprobs, expected[i].logprobs);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test("requests share a prompt that is longer than the cache was planned for, and its tables seldom move", async () => {
  const engine = await engineWith({ cacheTokens: 40 });
  const allocate = vi.spyOn(device, "allocate");
  const prompt = Array(100).fill(1);
  const order = [];
  await Promise.all(
    [0, 1].map((seed) => engine.sample({ ...settings, prompt, seed, maxTokens: 8 }, undefined, () => order.push(seed))),
  );
  expect(order.slice(0, 4)).toEqual([0, 1, 0, 1]);
  const lengths = allocate.mock.calls.map(([shapes]) => shapes[0]?.[0]).filter((rows) => rows > 100);
  expect(new Set(lengths).size).toBe(1);
  allocate.mockRestore();
});

test("a context that memory cannot train is cut by default, and refused when asked for", () => {
  const large = architectureOf("large", {
    ...config,
    num_hidden_layers: 28,
    hidden_size: 1024,
    head_dim: 128,
    max_position_embeddings: 1e6,
  });
  const { contextLength } = planMemory(large, lora, 4, 8e9);
  expect(contextLength).toBeLessThan(planMemory(large, lora, 4, 16e9).contextLength);
  expect(planMemory(large, lora, 4, 8e9, { contextLength })).toMatchObject({ contextLength });
  expect(() => planMemory(large, lora, 4, 8e9, { contextLength: contextLength + 1 })).toThrow(
    `${contextLength} tokens`,
  );
});

test("draws tokens in proportion to their probability, among those that topK and topP leave", () => {
  const counts = (filters) => {
    const all = { temperature: 1, topP: 1, topK: 0, ...filters };
    const drawn = [0, 0, 0, 0];
    for (let i = 0; i < 630; i++)
      drawn[chooseToken(Float32Array.of(0.1, 0.4, 0.2, 0.3), all, (i + 0.5) / 630).token] += 1;
    return drawn;
  };
  expect(counts({})).toEqual([63, 252, 126, 189]);
  expect(counts({ topK: 3 })).toEqual([0, 280, 140, 210]);
  expect(counts({ topP: 0.65 })).toEqual([0, 360, 0, 270]);
  expect(counts({ topK: 2, topP: 0.5 })).toEqual([0, 630, 0, 0]);
  expect(counts({ temperature: 0 })).toEqual([0, 630, 0, 0]);
});
