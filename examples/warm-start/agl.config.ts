import { grpo } from "@agl/algo-grpo";
import { defineConfig } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";
import { agent } from "./agent.js";

// Then rewards teach which call a note asks for. `--set params.cold=true` skips the first stage.
export default defineConfig(({ params }) => ({
  agent,
  train: "train.jsonl",
  val: "val.jsonl",
  policy: onnxPolicy({ model: "HuggingFaceTB/SmolLM2-135M-Instruct", from: params.cold ? undefined : "runs/sft" }),
  algorithm: grpo({ steps: 20, tasksPerStep: 13, groupSize: 5 }),
}));
