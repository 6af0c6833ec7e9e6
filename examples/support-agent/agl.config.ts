import { grpo } from "@agl/algo-grpo";
import { defineConfig } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";
import { agent } from "./agent.js";

export default defineConfig({
  agent,
  train: "train.jsonl",
  val: "val.jsonl",
  policy: onnxPolicy({ model: "HuggingFaceTB/SmolLM2-135M-Instruct" }),
  algorithm: grpo({ steps: 20, tasksPerStep: 8, groupSize: 4 }),
});
