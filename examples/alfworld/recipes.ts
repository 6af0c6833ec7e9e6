import type { GrpoOptions } from "@agl/algo-grpo";
import type { EnvironmentAgentOptions } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";
import { torchPolicy } from "@agl/policy-torch";
import type { PolicyPlugin } from "@agl/types";

export interface Recipe {
  policy: PolicyPlugin;
  /** Whether the agent plays through `withNotes`. */
  notes?: true;
  agent: EnvironmentAgentOptions;
  /** Steps of imitating the expert, before GRPO's. */
  sftSteps: number;
  grpo: GrpoOptions & { tasksPerStep: number; groupSize: number };
  /** What the partial and async profiles change. */
  pooled: GrpoOptions & { poolSize: number };
  /** Two thirds of the `spare` games train too, and the rest are for choosing settings. */
  splits: { train: "train" | "valid_train"; val: "valid_seen" | "valid_unseen"; spare?: "valid_seen" };
  needsRealGames: boolean;
  valEvery: number;
  valTemperature: number;
}

const grpo = { lossAgg: "seq-mean-token-mean", stdDdof: 0 } as const;

/** For two CPU cores. */
const small: Recipe = {
  policy: onnxPolicy({ model: "HuggingFaceTB/SmolLM2-135M-Instruct" }),
  notes: true,
  agent: {
    system: "Do the task.",
    prompt: ({ text }) => text,
    constrain: true,
    history: 0,
    maxTurns: 20,
    maxTokens: 24,
  },
  sftSteps: 112,
  grpo: {
    preset: "gigpo",
    steps: 32,
    tasksPerStep: 8,
    groupSize: 8,
    rowLevel: "transition",
    learningRate: 6e-4,
    warmupSteps: 2,
    learningRateDecay: "cosine",
  },
  pooled: { poolSize: 10 },
  splits: { train: "valid_train", val: "valid_unseen", spare: "valid_seen" },
  needsRealGames: false,
  valEvery: 16,
  valTemperature: 0,
};

/** UniRL's recipe. */
const full: Recipe = {
  policy: torchPolicy({ model: "Qwen/Qwen3-4B-Instruct-2507", lora: false, thinking: false }),
  agent: { maxTurns: 15, maxTokens: 256, maxObservationLength: 1500, recordOriginalAction: true },
  sftSteps: 0,
  grpo: { ...grpo, steps: 50, tasksPerStep: 8, groupSize: 8, learningRate: 1e-6 },
  pooled: { steps: 30, poolSize: 12 },
  splits: { train: "train", val: "valid_unseen" },
  needsRealGames: true,
  valEvery: 10,
  valTemperature: 0,
};

/** Agent Lightning's recipe. */
const qwen: Recipe = {
  policy: torchPolicy({ model: "Qwen/Qwen2.5-1.5B-Instruct", lora: false }),
  agent: {
    maxTurns: 50,
    maxTokens: 512,
    history: 2,
    snap: false,
    reward: ({ reward, valid }) => 10 * reward - (valid ? 0 : 0.1),
  },
  sftSteps: 0,
  grpo: {
    steps: 200,
    learningRate: 1e-6,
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
