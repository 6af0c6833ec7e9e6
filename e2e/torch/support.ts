import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { torchPolicy } from "@agl/policy-torch";
import { afterAll, onTestFinished } from "vitest";
import { log, scratch } from "../../packages/policy-onnx/test/support.js";
import { inRepository } from "../support/agl.js";
import { python as findPython } from "../support/needs.js";
import { stopProcess } from "../support/servers.js";

// Threads only get in each other's way on so tiny a model.
process.env.OMP_NUM_THREADS = "1";

export const python = findPython("AGL_TEST_PYTHON", "torch", "transformers", "peft");

/** Rows that share nothing but a start, with the derivatives that the loss `given` returns. */
export const rows = [
  { prompt: [5, 6, 7], response: [8, 9], dLogprobs: [-1, -0.5] },
  { prompt: [5, 6], response: [10, 11, 12], mask: [1, 0, 1], temperature: 0.7, dLogprobs: [0.25, 0, -1] },
  { prompt: [40], response: [41], dLogprobs: [-1] },
];
export const scoresOf = async (policy, options) =>
  (await policy.logprobs(rows, options)).flatMap(({ logprobs }) => [...logprobs]);

/** `AGL_TEST_TORCH_DEVICE=cuda` moves every policy of one process to the GPU. The tolerances are for 32 bits. */
function pluginOf(options) {
  const isAlone = (options.processes ?? 1) * (options.nodes?.length ?? 1) === 1;
  const device = (isAlone && process.env.AGL_TEST_TORCH_DEVICE) || "cpu";
  return torchPolicy({ python, device, processes: 1, precision: "float32", ...options });
}

/** A policy that closes when the test ends. */
export async function openTorch(options, context = {}) {
  const policy = await pluginOf(options).open({ seed: 0, log, ...context });
  onTestFinished(() => policy.close());
  return policy;
}

/** PyTorch takes seconds to start, so this plugin's policies are not closed but put back as they were, and used again. */
export function reused(options) {
  const [idle, all] = [[], []];
  afterAll(() => Promise.all(all.map(({ policy }) => policy.close())));
  async function fresh() {
    const entry = { policy: await pluginOf(options).open({ seed: 0, log }), pristine: scratch() };
    all.push(entry);
    await entry.policy.save(entry.pristine);
    return entry;
  }
  async function open() {
    const entry = idle.pop() ?? (await fresh());
    await entry.policy.load(entry.pristine);
    await entry.policy.restart();
    return Object.create(entry.policy, { close: { value: async () => void idle.push(entry) } });
  }
  async function borrow() {
    const policy = await open();
    onTestFinished(() => policy.close());
    return policy;
  }
  return { name: "torchPolicy", open, borrow };
}

/** A stand-in for vLLM. `url` resolves once it serves this model. */
export function startStandIn(served) {
  const child = spawn(python, [inRepository("e2e/torch/vllm_stand_in.py"), served], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  return { url: once(child.stdout, "data").then((line) => String(line).trim()), stop: () => stopProcess(child) };
}

/** The living processes that have inherited `AGL_TEST_MARK=mark`. A worker's `rank` is a string. */
export function processesMarked(mark) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const env = readFileSync(`/proc/${pid}/environ`, "utf8").split("\0");
      const rank = env.find((line) => line.startsWith("RANK="))?.slice("RANK=".length);
      return env.includes(`AGL_TEST_MARK=${mark}`) ? [{ pid: Number(pid), rank }] : [];
    } catch {
      return []; // It is not a process, or no longer one.
    }
  });
}
