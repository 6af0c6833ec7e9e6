// For AGL's own trainer and command. Nothing here is public, and any of it may change in any release.

export { type Checkpoint, readCheckpoint, runOf, type TrainerState } from "./checkpoints.js";
export { type Comparison, type Contender, compareModels } from "./compare.js";
export { RunFolder, readHeldOut } from "./folder.js";
export { isLocked } from "./lock.js";
export { averageMetrics, prefixed, readMetrics } from "./metrics.js";
export { listingOf } from "./reader.js";
export {
  checkSameBase,
  checkSameRun,
  describePlugin,
  originSchema,
  type TaskDigest,
  whyIncomparable,
} from "./record.js";
export { isScore, overflowed, returnedSpan, type ScoredResult, scoreGroup } from "./rewards.js";
export {
  confidenceInterval,
  lowEndOfBest,
  passAtK,
  ROUNDING,
  standardDeviation,
  studentInterval,
  wilson,
} from "./statistics.js";
export { passRates } from "./task-scores.js";
export { changeBetween, type Glimpse, type Marks, outranks, upgradeMarks, type Validation } from "./validation.js";
export { optionsOf, type Subject, type Variant, variantsOf } from "./variants.js";
