import { grpo } from "@agl/algo-grpo";
import { defineConfig } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";
import { agent } from "./agent.js";
import { tasks } from "./orders.js";

export default defineConfig({
  agent,
  train: tasks,
  val: 0.2,
  rewardMode: "stepSum",
  policy: onnxPolicy({ model: "HuggingFaceTB/SmolLM2-135M-Instruct" }),
  algorithm: grpo({ steps: 10, tasksPerStep: 4, groupSize: 8 }),
});
