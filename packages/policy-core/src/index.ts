export {
  type Base,
  CHECKPOINT,
  checkSameLora,
  type Lora,
  MERGE_ADAPTER,
  readAdapterConfig,
  readProgress,
  writeAdapterConfig,
  writeModelConfig,
  writeProgress,
} from "./checkpoint.js";
export {
  cancelled,
  closed,
  type Derivatives,
  diverged,
  type Engine,
  finishTest,
  type Reply,
  type ReplyRequest,
  type WeightSet,
} from "./engine.js";
export { replaceFile } from "./files.js";
export { checkFingerprints, identifyBase, withFingerprints } from "./fingerprints.js";
export { findModel, type Source, weightFiles } from "./hub.js";
export {
  cancellable,
  checkContextLength,
  commonOptions,
  DEFAULT_LORA,
  LORA_LEARNING_RATE,
  loraSchema,
  startingPoint,
} from "./options.js";
export { createPolicy, takingTurns } from "./policy.js";
