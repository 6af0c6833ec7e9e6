export { groupAdvantages } from "./advantages.js";
export type { AdvantageFunction, GrpoOptions } from "./config.js";
export { grpo } from "./grpo.js";
export { clippedLoss } from "./loss.js";
export type { TrainingRow } from "./rows.js";
