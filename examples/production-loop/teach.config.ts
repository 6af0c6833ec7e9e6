import { sft } from "@agl/algo-sft";
import { defineConfig } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";

// The recording holds the prompts, the tools and the replies, so this needs no agent and no tasks.
export default defineConfig({
  policy: onnxPolicy({ model: "HuggingFaceTB/SmolLM2-135M-Instruct" }),
  algorithm: sft({ from: "runs/hosted-traffic", learningRate: 2e-3 }),
});
