import { grpo } from "@agl/algo-grpo";
import { commandAgent, defineConfig } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";
import { dates } from "./dates.js";

export default defineConfig(({ params }) => ({
  agent: commandAgent([String(params.python ?? "python3"), "agent.py"]),
  train: dates,
  val: 0.2,
  concurrency: 16, // Each rollout is a Python process.
  policy: onnxPolicy({ model: "HuggingFaceTB/SmolLM2-135M-Instruct" }),
  algorithm: grpo({ steps: 10, tasksPerStep: 4, groupSize: 4 }),
}));
