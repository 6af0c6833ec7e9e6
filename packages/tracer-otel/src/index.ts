export {
  type EmitOptions,
  emitAnnotation,
  emitException,
  emitMessage,
  emitObject,
  emitReward,
  operation,
} from "./emitters.js";
export { spanProcessor } from "./processor.js";
export { type OtelTracerOptions, otelTracer } from "./tracer.js";
