export { onnxPolicy } from "./open.js";
export type { OnnxPolicyOptions } from "./options.js";
