export { groupAdvantages } from "./advantages.js";
export {
  type AdvantageFunction,
  type Demonstrate,
  extendGrpoSchema,
  type GrpoConfig,
  type GrpoOptions,
} from "./config.js";
export { type DistillOptions, distill } from "./distill.js";
export { expertIteration } from "./expert-iteration.js";
export { type Batch, countSteps, grpo, planGrpo, runGrpo, type Stages } from "./grpo.js";
export { clippedLoss, hasGradient } from "./loss.js";
export type { FinishedGroup, MergedRow, RolloutRows, TrainingRow } from "./rows.js";
