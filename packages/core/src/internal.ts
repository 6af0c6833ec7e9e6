// For AGL's own command. Nothing here is public, and any of it may change in any release.
export { parseConfig } from "./config.js";
export { findCheckpoint, type MetricsLine, type RunRecord, readRun } from "./folder/run-folder.js";
export { RunReader, readResults, type StoredResult } from "./folder/run-reader.js";
export { claimStray } from "./runner/strays.js";
export { lowEndOfBest, studentInterval } from "./trainer/intervals.js";
export { checkSameBase } from "./trainer/record.js";
export { lossOf } from "./trainer/results.js";
