// For AGL's own packages. Nothing here is public, and any of it may change in any release.
export {
  type Base,
  CHECKPOINT,
  checkSameLora,
  MERGE_ADAPTER,
  readAdapterConfig,
  readImageProcessor,
  readProgress,
  writeAdapterConfig,
  writeModelConfig,
  writeProgress,
} from "./checkpoint.js";
export {
  cancelled,
  closed,
  diverged,
  finishTest,
} from "./engine.js";
export { readJson, replaceFile, writeJson } from "./files.js";
export { checkFingerprints, identifyBase, withFingerprints } from "./fingerprints.js";
export { weightFiles } from "./hub.js";
export { isImageId } from "./images.js";
export { llamaServerPolicy } from "./llama-server.js";
export {
  cancellable,
  checkContextLength,
  DEFAULT_LORA,
  imageSizeSchema,
  LORA_LEARNING_RATE,
  loraSchema,
  startingPoint,
} from "./options.js";
export { takingTurns } from "./policy.js";
