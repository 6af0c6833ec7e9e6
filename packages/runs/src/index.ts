export { findCheckpoint } from "./checkpoints.js";
export { compareTasks, type Difference, type Pair, type TaskComparison, type TaskScore } from "./compare.js";
export { lastPhase, type MetricsLine } from "./metrics.js";
export { type RunProgress, RunReader, readProgress, readResults, type StoredResult } from "./reader.js";
export { type RunRecord, readRun } from "./record.js";
export { outageIn, whyFailed } from "./rewards.js";
export { readScores, type StoredScore } from "./task-scores.js";
export { differingOptions } from "./variants.js";
