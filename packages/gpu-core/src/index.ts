export { type AdamOptions, type AdamState, adamState, adamW } from "./adamw.js";
export { gradients } from "./autodiff.js";
export type { DeviceName } from "./device.js";
export { type Feeds, type GraphDevice as Device, openDevice, type Program } from "./onnx/runtime.js";
export {
  ANY,
  add,
  gather,
  input,
  logSumExp,
  matmul,
  mul,
  reshape,
  rmsNorm,
  rotary,
  scalar,
  silu,
  softmax,
  sub,
  sum,
  transpose,
  type Value,
} from "./ops.js";
export { readSafetensors, writeSafetensors } from "./safetensors.js";
export { type Tensor, type Tensors, zeros } from "./tensor.js";
