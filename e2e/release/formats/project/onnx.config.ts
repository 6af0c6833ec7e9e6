import { grpo } from "@agl/algo-grpo";
import { onnxPolicy } from "@agl/policy-onnx";
import { common, small } from "./agent.js";

export default {
  ...common,
  policy: onnxPolicy({ model: "./model", lora: { rank: 2 } }),
  algorithm: grpo({ ...small, learningRate: 0.02 }),
};
