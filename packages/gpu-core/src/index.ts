export { type AdamOptions, type AdamState, adamState, adamW } from "./adamw.js";
export { gradients } from "./autodiff.js";
export {
  DEVICE_NAMES,
  type Device,
  type DeviceName,
  disableTelemetry,
  type Feeds,
  openDevice,
  type Program,
} from "./device.js";
export {
  ANY,
  add,
  gather,
  input,
  logSumExp,
  matmul,
  mul,
  type Operators,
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
export {
  addInto,
  addRows,
  discard,
  putRows,
  sizeOf,
  sliceRows,
  type Tensor,
  type Tensors,
  takeRows,
  zeros,
} from "./tensor.js";
