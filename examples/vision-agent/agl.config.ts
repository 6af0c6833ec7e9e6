import { grpo } from "@agl/algo-grpo";
import { defineConfig } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";
import { agent } from "./agent.js";

export default defineConfig({
  agent,
  train: "train.jsonl",
  val: "val.jsonl",
  images: ["chart"],
  policy: onnxPolicy({ model: "HuggingFaceTB/SmolVLM-256M-Instruct", imageSize: 256 }),
  algorithm: grpo({ steps: 40, tasksPerStep: 8, groupSize: 16 }),
  valEvery: 20,
});
