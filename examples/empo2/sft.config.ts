import { sft } from "@agl/algo-sft";
import { defineConfig } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";

// Teaches the form of a reply, how to write a tip and how to follow one. With no `val`, the agent never runs.
export default defineConfig({
  agent: () => null,
  policy: onnxPolicy({ model: "HuggingFaceTB/SmolLM2-135M-Instruct" }),
  algorithm: sft({ from: "cave/chats.jsonl", batchSize: 4, learningRate: 1.5e-3 }),
});
