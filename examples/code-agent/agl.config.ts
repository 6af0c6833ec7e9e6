import { grpo } from "@agl/algo-grpo";
import { codeAgent } from "@agl/code-exec";
import { defineConfig } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";
import { ranCode } from "./rewards.js";
import { type Task, train, val } from "./tasks.js";

// Rewards the model for running code at all.
export default defineConfig({
  agent: codeAgent<Task>({ tokenBudget: 64, maxExecutions: 2, maxOutputLength: 80 }),
  train,
  val,
  rewards: { ranCode },
  policy: onnxPolicy({ model: "HuggingFaceTB/SmolLM2-135M-Instruct" }),
  algorithm: grpo({ steps: 10, tasksPerStep: 4, groupSize: 8 }),
});
