import type { JsonObject, Loss, Metrics } from "@agl/types";
import type { FinishedGroup } from "./batch.js";
import type { MergedRow, TrainingRow } from "./rows.js";

/** Where another algorithm changes GRPO's loop, in the order that a step calls them. */
export interface Hooks {
  /** Gives the metadata of a group that is about to launch. */
  admit?(task: unknown): JsonObject;
  /** Sees the batch before the update, and gives the groups to learn from, whose rewards may differ. */
  review?(groups: FinishedGroup[]): Promise<{ groups: FinishedGroup[]; metrics: Metrics }>;
  /** May change the batch's rows in place, and gives the loss to train them with. */
  revise?(rows: MergedRow[], loss: Loss<TrainingRow>, groups: FinishedGroup[]): Promise<Revision>;
}

export interface Revision {
  loss: Loss<TrainingRow>;
  /** Read after the update. */
  metrics?(): Metrics;
}
