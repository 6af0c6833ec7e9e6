export { findCheckpoint } from "./checkpoints.js";
export type { MetricsLine } from "./metrics.js";
export { type RunProgress, RunReader, readProgress, readResults, type StoredResult } from "./reader.js";
export { type RunRecord, readRun } from "./record.js";
export { outageIn, whyFailed } from "./rewards.js";
