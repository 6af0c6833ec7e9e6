import { grpo } from "@agl/algo-grpo";
import { defineConfig } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";
import { agent } from "./agent.js";
import { tasks } from "./shop.js";

export default defineConfig({
  agent,
  train: tasks("train"),
  val: tasks("val"),
  adapter: { agentMatch: "searcher" }, // The writer's calls are recorded, and stay out of the loss.
  policy: onnxPolicy({ model: "HuggingFaceTB/SmolLM2-135M-Instruct" }),
  algorithm: grpo({ steps: 10, tasksPerStep: 8, groupSize: 8 }),
});
