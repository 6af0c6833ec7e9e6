import type { Metrics } from "@agl/types";

export type Phase = "loading" | "checking" | "collecting" | "updating" | "validating" | "saving";

/** What `onEvent` receives. Later releases may add types and fields. */
export type TrainerEvent =
  | { type: "download"; file: string; bytes: number; totalBytes: number }
  /** `step` is above 0 after a resume, and `steps` is null when the algorithm does not say. */
  | {
      type: "start";
      runId: string;
      step: number;
      steps: number | null;
      model: string | null;
      train: number;
      val: number;
    }
  | { type: "phase"; phase: Phase }
  /** Counts the rollouts of the current phase. */
  | { type: "rollouts"; finished: number; total: number }
  /** `metrics` is the step's line of `metrics.jsonl`. A later event for the same step replaces it. */
  | { type: "step"; step: number; metrics: Metrics };
