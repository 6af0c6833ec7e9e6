import { dpo, kto } from "@agl/algo-sft";
import { defineConfig } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";
import { agent } from "../support-agent/agent.js";

const from = "runs/own-traffic";
const fromCorrections = dpo({ from, steps: 5, learningRate: 3e-3 });
// A thumbs down does not say what would have been right, so it is given less weight, and less room to push.
const fromThumbs = kto({ from, steps: 12, beta: 0.3, desirableWeight: 2 });

// The agent only scores the model, on tickets that no customer sent.
export default defineConfig(({ params }) => ({
  agent,
  val: "../support-agent/val.jsonl",
  policy: onnxPolicy({ model: "HuggingFaceTB/SmolLM2-135M-Instruct" }),
  algorithm: params.method === "dpo" ? fromCorrections : fromThumbs,
}));
