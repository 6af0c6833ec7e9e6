import { grpo } from "@agl/algo-grpo";
import { defineConfig } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";
import { bigramPolicy } from "@agl/testing";
import { agent } from "./agent.js";

const sums = (count: number, first: number) =>
  Array.from({ length: count }, (_, index) => ({ a: first + index, b: 2 + (index % 97) }));

export default defineConfig(({ params: { toy } }) => ({
  agent,
  // So many that prompts seldom repeat, and every cache keeps being filled.
  train: sums(20_000, 100),
  val: sums(32, 10),
  policy: toy ? bigramPolicy({ learningRate: 0.01 }) : onnxPolicy({ model: "HuggingFaceTB/SmolLM2-135M-Instruct" }),
  algorithm: grpo({ steps: 1_000_000, learningRate: toy ? undefined : 1e-4 }),
  rolloutTimeoutSeconds: toy ? 2 : 20,
  // Reached early, so that the store is being pruned for most of the run.
  keepRollouts: 1000,
}));
