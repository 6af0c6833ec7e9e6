// For AGL's own algorithms that run on this loop. Nothing here is public, and any of it may change in any release.
export { type FinishedGroup, hasGradient } from "./batch.js";
export { extendGrpoSchema, type GrpoConfig } from "./config.js";
export { countSteps, planOf, train } from "./grpo.js";
export type { Hooks, Revision } from "./hooks.js";
export type { MergedRow } from "./rows.js";
