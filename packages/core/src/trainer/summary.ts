import type { Glimpse, TrainerState, Validation } from "@agl/runs/internal";
import type { Evaluation, Metrics } from "@agl/types";

/** An evaluation, with the step whose weights it scored and its `val/…` or `test/…` metrics. */
export type Score = Evaluation & { step: number; metrics: Metrics };

export interface RunSummary {
  runId: string;
  steps: number;
  /** These three are null without validation tasks. */
  before: Score | null;
  after: Score | null;
  /** What `agl serve` and `agl export` take. Its step is 0 when training made the model worse. */
  best: Score | null;
  /** Of the best checkpoint, or of the last step when there is no run folder. */
  test: Score | null;
  /** The validation task, among the first few, whose reward rose most from the start to the best step. */
  example: { prompt: string; before: Answer; after: Answer } | null;
}
type Answer = Omit<Glimpse, "prompt">;

export function summarise(runId: string, state: TrainerState, test: Validation | null): RunSummary {
  const { step, before, latest, best } = state;
  const [start, end] = [before?.glimpses ?? [], best?.step ? best.glimpses : []];
  const pairs = start.flatMap(({ prompt, ...before }, index) => {
    const after = end[index];
    if (!after || before.reward === null || after.reward === null) return [];
    return { prompt, before, after: { replies: after.replies, reward: after.reward } };
  });
  const gain = ({ before, after }: (typeof pairs)[number]) => Number(after.reward) - Number(before.reward);
  return {
    runId,
    steps: step,
    before: before && scoreOf(before),
    after: latest && scoreOf(latest),
    best: best && scoreOf(best),
    test: test && scoreOf(test),
    example: pairs.toSorted((a, b) => gain(b) - gain(a))[0] ?? null,
  };
}

export function scoreOf({ step, mean, interval, count, missing, metrics }: Validation): Score {
  return { step, mean, interval, count, missing, metrics };
}
