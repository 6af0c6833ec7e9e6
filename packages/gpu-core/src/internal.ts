export { adamStep, applyAdam } from "./adamw.js";
export * from "./device.js";
export { BITS, type Format, type IntegerFormat, quantize, SCALE_BLOCK, type Stored, widen } from "./formats.js";
export { openOnnxDevice } from "./onnx/device.js";
export { defaultThreads, disableTelemetry, openRuntime } from "./onnx/runtime.js";
export { OnnxWriter } from "./onnx/writer.js";
export { type Lazy, listSafetensors } from "./safetensors.js";
export { addInto, copyRows, discard, range, rowOf, type Shape, sizeOf, sumOfSquares } from "./tensor.js";
