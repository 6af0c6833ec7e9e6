import { AglError, type Call, type Row, type Tokens, type Triplet } from "@agl/types";
import type { GrpoConfig } from "./config.js";

/** What a loss sees of a row. Every array is aligned with `response`, and is 0 where `mask` is. */
export interface TrainingRow extends Row {
  response: number[];
  mask: number[];
  advantages: number[];
  /** Null for spans from another framework, which carry none. */
  samplerLogprobs: number[] | null;
  /** Before the step's first update. Unset when those are the very log-probs that the loss is given. */
  oldLogprobs?: ArrayLike<number>;
  /** Under the weights that the run began with. Set when `klCoef` is above 0. */
  refLogprobs?: ArrayLike<number>;
}

/** A row with the stretches of its response that each call sampled. */
export type MergedRow = TrainingRow & { turns: { call: Call | null; start: number; end: number }[] };

export type DropCause = "empty" | "truncated" | "promptTooLong" | "rowTooLong";
type Limits = Pick<GrpoConfig, "rowLevel" | "maskTruncated" | "temperature"> & {
  maxPromptTokens: number;
  maxRowTokens: number;
};

/**
 * One rollout's calls as rows. A call whose prompt begins with exactly the tokens of the row so far extends that row:
 * the rest of its prompt joins with mask 0, and its reply with mask 1. Nothing is tokenised again, and nothing is cut.
 */
export function buildRows(triplets: readonly Triplet[], limits: Limits) {
  const rows: MergedRow[] = [];
  const dropped: DropCause[] = [];
  let breaks = 0;
  for (const triplet of triplets) {
    const { prompt, response, call } = triplet;
    if (call && !call.sample) {
      const problem = `Cannot train on call ${call.id}: a hosted model gave no token ids.`;
      throw new AglError("AGL_MISSING_TOKENS", `${problem} Set \`policy\` in place of \`llm\`.`);
    }
    const temperature = call?.sampling.temperature ?? limits.temperature;
    // A rewritten call opens a row, so that whoever rewrote it can score it under another prompt.
    const last = limits.rowLevel === "trajectory" && !call?.sent ? rows.at(-1) : undefined;
    let row = last?.temperature === temperature && continues(last, prompt) ? last : undefined;
    const cause = causeToDrop(triplet, Boolean(row), limits);
    if (cause) {
      dropped.push(cause);
      continue;
    }
    if (!row) {
      if (last) breaks++;
      row = { prompt, response: [], mask: [], advantages: [], samplerLogprobs: [], temperature, turns: [] };
      rows.push(row);
    }
    append(row, prompt.slice(row.prompt.length + row.response.length), 0, []);
    row.turns.push({ call, start: row.response.length, end: row.response.length + response.length });
    append(row, response, 1, call?.sample?.logprobs ?? null);
  }
  return { rows, dropped, breaks };
}

function causeToDrop({ prompt, response, call }: Triplet, merges: boolean, limits: Limits): DropCause | null {
  if (response.length === 0 || prompt.length === 0) return "empty";
  if (limits.maskTruncated && call?.sample?.finish === "length") return "truncated";
  if (!merges && prompt.length > limits.maxPromptTokens) return "promptTooLong";
  return prompt.length + response.length > limits.maxRowTokens ? "rowTooLong" : null;
}

function continues({ prompt, response }: Row, next: Tokens): boolean {
  return (
    prompt.every((token, i) => next[i] === token) && response.every((token, i) => next[prompt.length + i] === token)
  );
}

function append(row: TrainingRow, tokens: Tokens, mask: 0 | 1, logprobs: readonly number[] | null): void {
  if (!logprobs) row.samplerLogprobs = null;
  for (const [index, token] of tokens.entries()) {
    row.response.push(token);
    row.mask.push(mask);
    row.advantages.push(0);
    row.samplerLogprobs?.push(logprobs?.[index] ?? 0);
  }
}
