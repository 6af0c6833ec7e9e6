import { readSafetensors, writeSafetensors } from "@agl/gpu-core";
import { expect, onTestFinished, test } from "vitest";
import { chooseDevice } from "../src/engine/devices.js";
import { openEngine } from "../src/engine/engine.js";
import { planMemory } from "../src/engine/memory.js";
import { architectureOf } from "../src/models/config.js";
import { targetsOf } from "../src/models/lora.js";
import { expectRecorded, fixture, open, readJson, tinyModel } from "./support.js";

/** Samples, learns, updates and publishes, on a model whose layers are all copies of the fixture's first. */
async function bytesOfAStep(layers) {
  const dir = tinyModel("qwen3", { num_hidden_layers: layers, layer_types: null });
  const [file, config] = [`${dir}/model.safetensors`, readJson(dir, "config.json")];
  const weights = await readSafetensors(file);
  for (const name of Object.keys(weights).filter((name) => name.includes(".0."))) {
    for (let layer = 1; layer < layers; layer++) weights[name.replace(".0.", `.${layer}.`)] = weights[name];
  }
  await writeSafetensors(file, weights);

  const { device } = await chooseDevice({ device: "webgpu" });
  onTestFinished(() => device.close());
  const architecture = architectureOf("tiny", config);
  const lora = { rank: 2, alpha: 2, targets: targetsOf(architecture) };
  const memory = planMemory(architecture, lora, 4, 8e9);
  const engine = await openEngine(device, {
    base: {},
    dir,
    config,
    weightFiles: [file],
    lora,
    memory,
    learns: true,
    seed: 0,
  });
  const [before, prompt] = [device.downloadedBytes, [1, 2, 3]];
  const { tokens } = await engine.sample({
    prompt,
    maxTokens: 3,
    seed: 0,
    temperature: 1,
    topP: 1,
    topK: 0,
    stop: [],
    endTokens: [],
  });
  await engine.learn({ rows: [{ prompt, response: tokens }] }, () => [{ dLogprobs: Float32Array.of(1, 1, 1) }]);
  await engine.settle(true);
  const { gradNorm } = await engine.optimStep({ learningRate: 0.01, weightDecay: 0, maxGradNorm: 1 });
  expect(gradNorm).toBeGreaterThan(0);
  await engine.publish();
  return device.downloadedBytes - before;
}

// A program whose results stay on the GPU may not run any operator on the CPU, so nothing crosses uncounted.
test.runIf(process.env.AGL_TEST_DEVICE === "webgpu")(
  "what a step reads back from the GPU does not grow with the layers",
  async () => {
    const few = await bytesOfAStep(1);
    expect(few).toBeGreaterThan(0);
    expect(await bytesOfAStep(4)).toBe(few);
  },
);

test.runIf(process.env.AGL_TEST_DEVICE === "webgpu")(
  "two policies work at once, and one outlives the other",
  async () => {
    const work = async (family, rounds) => {
      const policy = await open({ model: tinyModel(family), from: fixture(family, "adapter") });
      for (let i = 0; i < rounds; i++) await expectRecorded(policy, fixture(family));
      await policy.close();
    };
    await Promise.all([work("smollm2", 1), work("qwen3", 2)]);
  },
);
