import { sft } from "@agl/algo-sft";
import { defineConfig } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";
import { agent } from "./agent.js";

// First, a few demonstrations teach the form of a tool call.
export default defineConfig({
  agent,
  val: "val.jsonl",
  valEvery: 100,
  policy: onnxPolicy({ model: "HuggingFaceTB/SmolLM2-135M-Instruct" }),
  algorithm: sft({ from: "chats.jsonl", steps: 20, learningRate: 2e-3 }),
});
