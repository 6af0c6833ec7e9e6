// The note that an algorithm leaves on a rollout, so that the dashboard can show what was trained.
import { type AttemptRef, createSpan, type NewSpan, type Span } from "@agl/types";

const [NAME, TEXT] = ["agl.training", "agl.training.json"];

/** What an algorithm did with a rollout's model calls. */
export interface Training {
  /** The step that took the rollout, counted from 1. With a pool, it may have been launched in an earlier one. */
  step: number;
  /** By a call's id: the mean advantage of its tokens, or why it was left out of the loss. */
  calls: Record<string, { advantage: number } | { dropped: string }>;
}

export function trainingSpan(ref: AttemptRef, training: Training): NewSpan {
  return createSpan(ref, NAME, { [TEXT]: JSON.stringify(training) });
}

/** A resumed run may take a rollout twice, and the later note stands. */
export function readTraining(spans: readonly Span[]): Training | null {
  const text = spans.findLast(({ name }) => name === NAME)?.attributes[TEXT];
  return typeof text === "string" ? JSON.parse(text) : null;
}
