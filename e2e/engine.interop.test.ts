import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { expectRecorded, fixture, given, open, scratch, tinyModel } from "../packages/policy-onnx/test/support.js";
import { expectRecordedVision } from "../packages/policy-onnx/test/vision-support.js";
import { available, python } from "./support/needs.js";

const run = promisify(execFile);
const root = join(import.meta.dirname, "..");
const interpreter = python("AGL_TEST_PYTHON", "torch", "transformers", "peft");
const vulkan = process.env.AGL_TEST_VULKAN;

describe.runIf(interpreter)("beside transformers and PEFT", () => {
  const record = (...args) => run(interpreter, [join(root, "packages/policy-onnx/test/record.py"), ...args]);

  test("SmolLM2-360M-Instruct has the same log-probs and LoRA gradients", async () => {
    const [model, dir] = ["HuggingFaceTB/SmolLM2-360M-Instruct", scratch()];
    await record(model, dir);
    await expectRecorded(await open({ model, from: join(dir, "adapter") }), dir, 5e-4);
  });

  test("SmolVLM-256M-Instruct has the same prompts, log-probs and LoRA gradients, with one image and with two", async () => {
    const [model, dir] = ["HuggingFaceTB/SmolVLM-256M-Instruct", scratch()];
    await run(interpreter, [join(root, "packages/policy-onnx/test/record_vision.py"), model, dir, "512"]);
    await expectRecordedVision(await open({ model, from: join(dir, "adapter"), imageSize: 512 }), dir, 5e-4);
  });

  test("PEFT loads a checkpoint, and transformers a merged model", async () => {
    const [model, checkpoint, merged, dir] = [tinyModel("qwen2"), scratch(), scratch(), scratch()];
    const policy = await open({ model, from: fixture("qwen2", "adapter") });
    await policy.forwardBackward([{ prompt: [1, 2], response: [3], dLogprobs: [-1] }], given);
    await policy.optimStep({ learningRate: 0.05 });
    await Promise.all([policy.save(checkpoint), policy.export(merged, { merged: true })]);

    await record(model, dir, checkpoint);
    await expectRecorded(await open({ model, from: checkpoint }), dir);
    await record(merged, dir);
    await expectRecorded(await open({ model: merged, from: join(dir, "adapter") }), dir);
  });
});

// The driver is found through variables that a process reads as it starts, so these suites run in a new one.
test.runIf(available("Mesa's software Vulkan driver (set AGL_TEST_VULKAN)", vulkan))(
  "WebGPU passes the operator and family suites that the CPU does, and keeps its tensors on the GPU",
  async () => {
    const env = {
      ...process.env,
      AGL_TEST_DEVICE: "webgpu",
      LD_LIBRARY_PATH: join(vulkan, "lib"),
      VK_DRIVER_FILES: join(vulkan, "share/vulkan/icd.d"),
    };
    const suites = [
      "gpu-core/test/gradients",
      ...["families", "vision", "gpu"].map((name) => `policy-onnx/test/${name}`),
    ];
    const vitest = ["node_modules/vitest/vitest.mjs", "run", "--project=unit", "--testTimeout=300000", ...suites];
    expect((await run(process.execPath, vitest, { cwd: root, env })).stdout).toMatch(/4 passed/);
  },
);
