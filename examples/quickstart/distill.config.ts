import { distill } from "@agl/algo-grpo";
import { defineConfig } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";
import { agent } from "./agent.js";

const model = "HuggingFaceTB/SmolLM2-135M-Instruct";

/** Learns from a model that an earlier run trained, and from no reward. */
export default defineConfig(({ params }) => ({
  agent,
  train: "train.jsonl",
  val: "val.jsonl",
  policy: onnxPolicy({ model }),
  algorithm: distill({
    teacher: onnxPolicy({ model, from: String(params.teacher ?? "../../runs/teacher") }),
    steps: 20,
  }),
}));
