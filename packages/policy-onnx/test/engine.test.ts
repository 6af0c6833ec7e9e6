// Limits that only a large model or a small machine would reach, so these tests give the engine its memory plan.
import { openDevice } from "@agl/gpu-core";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { chooseToken } from "../src/engine/choose.js";
import { openEngine } from "../src/engine/engine.js";
import { planMemory } from "../src/engine/memory.js";
import { PROJECTIONS } from "../src/families/family.js";
import { architectureOf } from "../src/model/architecture.js";
import { expectClose, fixture, readJson } from "./support.js";

const device = await openDevice("cpu");
afterAll(() => device.close());

const dir = fixture("smollm2", "model");
const architecture = architectureOf("tiny", readJson(dir, "config.json"));
const lora = { rank: 4, alpha: 4, targets: PROJECTIONS };
const engineWith = (limits) =>
  openEngine(device, {
    ...{ architecture, lora, dir, weightFiles: [`${dir}/model.safetensors`], from: fixture("smollm2", "adapter") },
    memory: { ...planMemory(architecture, lora, 8e9), ...limits },
  });

test("a cache too small for all requests at once gives each the same reply", async () => {
  const [roomy, tight] = [await engineWith({}), await engineWith({ cacheTokens: 17 })];
  const request = fc.record({
    prompt: fc.array(fc.integer({ min: 0, max: 2 }), { minLength: 1, maxLength: 8 }),
    maxTokens: fc.integer({ min: 1, max: 8 }),
    seed: fc.nat(3),
  });
  const settings = { temperature: 1, topP: 1, topK: 0, stop: [], endTokens: [] };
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

test("a context that memory cannot train is cut by default, and refused when asked for", () => {
  const large = { ...architecture, layers: 28, width: 1024, headSize: 128, maxPositions: 1e6 };
  const { contextLength } = planMemory(large, lora, 8e9);
  expect(contextLength).toBeLessThan(planMemory(large, lora, 16e9).contextLength);
  expect(planMemory(large, lora, 8e9, { contextLength })).toMatchObject({ contextLength });
  expect(() => planMemory(large, lora, 8e9, { contextLength: contextLength + 1 })).toThrow(`${contextLength} tokens`);
});

test("draws tokens in proportion to their probability, among those that topK and topP leave", () => {
  const counts = (filters) => {
    const all = { temperature: 1, topP: 1, topK: 0, ...filters };
    const drawn = [0, 0, 0, 0];
    for (let i = 0; i < 630; i++) drawn[chooseToken(Float32Array.of(0.1, 0.4, 0.2, 0.3), all, (i + 0.5) / 630)] += 1;
    return drawn;
  };
  expect(counts({})).toEqual([63, 252, 126, 189]);
  expect(counts({ topK: 3 })).toEqual([0, 280, 140, 210]);
  expect(counts({ topP: 0.65 })).toEqual([0, 360, 0, 270]);
  expect(counts({ topK: 2, topP: 0.5 })).toEqual([0, 630, 0, 0]);
  expect(counts({ temperature: 0 })).toEqual([0, 630, 0, 0]);
});
