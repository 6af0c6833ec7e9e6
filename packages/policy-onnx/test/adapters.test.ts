// Several adapters on one copy of the frozen weights.
import { expect, onTestFinished, test, vi } from "vitest";
import { chooseDevice } from "../src/engine/devices.js";
import { loadFrozen, openEngine } from "../src/engine/engine.js";
import { planMemory } from "../src/engine/memory.js";
import { architectureOf } from "../src/models/config.js";
import { targetsOf } from "../src/models/lora.js";
import { expectClose, fixture, open, readJson, tinyModel } from "./support.js";

function countThreads() {
  const started = vi.fn();
  process.on("worker", started);
  onTestFinished(() => process.off("worker", started));
  return started;
}

const sampleAll = (policy) =>
  Promise.all([1, 2, 3].map((seed) => policy.sample({ prompt: [5, 6, 7, seed], maxTokens: 6, seed })));

function expectSame(samples, expected) {
  expect(samples.map(({ tokens }) => tokens)).toEqual(expected.map(({ tokens }) => tokens));
  for (const [i, { logprobs }] of samples.entries()) expectClose(logprobs, expected[i].logprobs);
}

test("adapters of different ranks share a thread, sample at once as each does alone, and close one by one", async () => {
  const model = tinyModel();
  const options = [
    { model, from: fixture("smollm2", "adapter") },
    { model, lora: { rank: 2 } },
  ];
  const threads = countThreads();
  const first = await open(options[0]);
  const alone = [await sampleAll(first), await sampleAll(await open(options[1]))];
  expect(alone[0][0].logprobs).not.toEqual(alone[1][0].logprobs);
  await expect(open({ ...options[0], lora: { rank: 1 } }, { beside: [first] })).rejects.toThrow(/rank/);
  const second = await open(options[1], { beside: [first] });
  expect(threads).toHaveBeenCalledTimes(2);

  for (const [i, samples] of (await Promise.all([first, second].map(sampleAll))).entries())
    expectSame(samples, alone[i]);
  await first.close();
  await expect(sampleAll(first)).rejects.toMatchObject({ code: "AGL_CANCELLED" });
  expectSame(await sampleAll(second), alone[1]);
});

test("a policy on other weights gets a thread of its own", async () => {
  const threads = countThreads();
  const beside = [await open({ model: tinyModel() })];
  await open({ model: tinyModel("qwen2") }, { beside });
  expect(threads).toHaveBeenCalledTimes(2);
});

test("each adapter keeps its share of the cache, and gives up more than that when another is used", async () => {
  const { device } = await chooseDevice({ device: "cpu" });
  onTestFinished(() => device.close());
  const dir = fixture("smollm2", "model");
  const config = readJson(dir, "config.json");
  const architecture = architectureOf("tiny", config);
  const lora = { rank: 4, alpha: 4, targets: targetsOf(architecture) };
  const memory = { ...planMemory(architecture, lora, 4, 8e9), cacheTokens: 40 };
  const options = {
    base: { model: "tiny" },
    config,
    lora,
    dir,
    weightFiles: [`${dir}/model.safetensors`],
    memory,
    seed: 0,
  };
  const frozen = await loadFrozen(device, options);
  const [one, other] = [await openEngine(device, options, frozen), await openEngine(device, options, frozen)];
  const embed = vi.spyOn(device, "embed");

  /** How many of a prompt's tokens were not in the cache. */
  async function read(engine, length) {
    embed.mockClear();
    const request = { temperature: 0, topP: 1, topK: 0, stop: [], endTokens: [], maxTokens: 1, seed: 0 };
    await engine.sample({ ...request, prompt: Array(length).fill(3) });
    await new Promise(setImmediate);
    return embed.mock.calls.flatMap(([, , tokens]) => tokens).length;
  }
  expect([await read(one, 20), await read(other, 5), await read(one, 20)]).toEqual([20, 5, 0]);
  expect([await read(one, 30), await read(one, 30), await read(other, 5), await read(one, 30)]).toEqual([10, 0, 0, 30]);
});
