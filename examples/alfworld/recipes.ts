import type { GrpoOptions } from "@agl/algo-grpo";
import type { EnvironmentAgentOptions } from "@agl/core";
import type { OnnxPolicyOptions } from "@agl/policy-onnx";
import { shortPrompt } from "./short-prompt.js";

export interface Recipe {
  policy: OnnxPolicyOptions;
  agent: EnvironmentAgentOptions;
  grpo: GrpoOptions & { tasksPerStep: number; groupSize: number };
  /** What the partial and async profiles change. */
  pooled: GrpoOptions & { poolSize: number };
  splits: { train: "train" | "valid_train"; val: "valid_seen" | "valid_unseen" };
  needsRealGames: boolean;
  valGames?: number;
  valEvery: number;
  valTemperature: number;
}

const grpo = { lossAgg: "seq-mean-token-mean", stdDdof: 0 } as const;

/** For two CPU cores, after the warm start of sft.config.ts. */
const small: Recipe = {
  policy: { model: "HuggingFaceTB/SmolLM2-135M-Instruct" },
  agent: {
    system: "Do the task. Reply with one command.",
    prompt: shortPrompt,
    maxTurns: 15,
    maxTokens: 16,
    recordOriginalAction: true,
  },
  grpo: { ...grpo, steps: 12, tasksPerStep: 4, groupSize: 4, learningRate: 3e-4 },
  pooled: { poolSize: 6 },
  splits: { train: "valid_train", val: "valid_unseen" },
  needsRealGames: false,
  valGames: 42,
  valEvery: 6,
  valTemperature: 0,
};

// The two published recipes have a learning rate of 1e-6 for full weights, so LoRA keeps the policy's own.

/** UniRL's recipe. */
const full: Recipe = {
  policy: { model: "Qwen/Qwen3-4B-Instruct-2507", thinking: false, device: "auto" },
  agent: { maxTurns: 15, maxTokens: 256, maxObservationLength: 1500, recordOriginalAction: true },
  grpo: { ...grpo, steps: 50, tasksPerStep: 8, groupSize: 8 },
  pooled: { steps: 30, poolSize: 12 },
  splits: { train: "train", val: "valid_unseen" },
  needsRealGames: true,
  valEvery: 10,
  valTemperature: 0,
};

/** Agent Lightning's recipe. */
const qwen: Recipe = {
  policy: { model: "Qwen/Qwen2.5-1.5B-Instruct", device: "auto" },
  agent: {
    maxTurns: 50,
    maxTokens: 512,
    history: 2,
    snap: false,
    reward: ({ reward, valid }) => 10 * reward - (valid ? 0 : 0.1),
  },
  grpo: {
    steps: 200,
    tasksPerStep: 32,
    groupSize: 8,
    klCoef: 0.01,
    klType: "k3",
    entropyCoef: 0.001,
    maxPromptTokens: 2048,
    rowLevel: "transition",
    advantageLevel: "row",
    lossAgg: "token-mean",
  },
  pooled: { poolSize: 48 },
  splits: { train: "train", val: "valid_seen" },
  needsRealGames: true,
  valEvery: 5,
  valTemperature: 0.4,
};

export const recipes = { small, full, "qwen-1.5b": qwen };
