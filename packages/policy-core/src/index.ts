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
export type { Derivatives, Engine, Reply, ReplyRequest, WeightSet } from "./engine.js";
export { replaceFile } from "./files.js";
export { checkFingerprints, identifyBase, withFingerprints } from "./fingerprints.js";
export { findModel, type Source, weightFiles } from "./hub.js";
export { cancellable, cancelled, checkContextLength, closed, startingPoint } from "./opening.js";
export { commonOptions, DEFAULT_LORA, LORA_LEARNING_RATE, loraSchema } from "./options.js";
export { createPolicy } from "./policy.js";
export { diverged, finishTest } from "./replies.js";
export { takingTurns } from "./turns.js";
