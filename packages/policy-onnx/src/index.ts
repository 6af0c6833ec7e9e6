export { type OnnxPolicyOptions, onnxPolicy } from "./policy.js";
