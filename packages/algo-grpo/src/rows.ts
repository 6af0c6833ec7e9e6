// From model calls to training sequences. Nothing is tokenised again, and nothing is cut.
import {
  AglError,
  type AlgorithmContext,
  type Call,
  type RolloutResult,
  type Row,
  type TokenSet,
  type Tokens,
  type Triplet,
} from "@agl/types";

/** The rollouts of one task, once all have ended. */
export interface FinishedGroup {
  task: unknown;
  results: RolloutResult[];
}

/** A rollout's advantage: one number, one for each of its `calls`, or null to leave it out. */
export type Advantage = number | readonly number[] | null;

/** What a loss sees of a row. Every array is aligned with `response`, and is 0 where `mask` is. */
export interface TrainingRow extends Row {
  response: number[];
  mask: number[];
  allowed?: (TokenSet | null)[];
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

/** The rows of one rollout. Rows that no rollout sampled, such as a demonstration's, have no `result`. */
export interface RolloutRows {
  result?: RolloutResult;
  rows: MergedRow[];
}

type DropCause = "missingReward" | "failed" | "unselected" | "empty" | "truncated" | "promptTooLong" | "rowTooLong";

interface RowOptions {
  rowLevel: "trajectory" | "transition";
  maskTruncated: boolean;
  temperature: number;
  maxPromptTokens?: number;
  maxRowTokens?: number;
}
type Context = Pick<AlgorithmContext, "adapter" | "policy">;

/** A step's rows, each token with its advantage. `dropped` says, by a call's id, why it is in none of them. */
export function buildRows(groups: FinishedGroup[], advantages: Advantage[][], ctx: Context, options: RowOptions) {
  const rollouts: RolloutRows[] = [];
  const dropped = new Map<string, DropCause>();
  let breaks = 0;
  for (const [g, { results }] of groups.entries()) {
    for (const [r, result] of results.entries()) {
      const advantage = advantages[g]?.[r] ?? null;
      if (advantage === null) {
        for (const { id } of result.calls) dropped.set(id, "missingReward");
        continue;
      }
      for (const { id, outcome } of result.calls) dropped.set(id, outcome === "ok" ? "unselected" : "failed");
      const merged = mergeCalls(result, ctx, options);
      for (const row of merged.rows) {
        for (const { call, start, end } of row.turns) {
          const own =
            typeof advantage === "number" ? advantage : advantage[result.calls.findIndex(({ id }) => id === call?.id)];
          row.advantages.fill(own ?? 0, start, end);
          if (call) dropped.delete(call.id);
        }
      }
      for (const [id, cause] of merged.dropped) dropped.set(id, cause);
      if (merged.rows.length > 0) rollouts.push({ result, rows: merged.rows });
      breaks += merged.breaks;
    }
  }
  return { rollouts, dropped, breaks };
}

/**
 * One rollout's calls as rows. A call whose prompt begins with exactly the tokens of the row so far extends that row:
 * the rest of its prompt joins with mask 0, and its reply with mask 1. `breaks` counts the later calls that could not.
 */
export function mergeCalls({ spans }: RolloutResult, { adapter, policy }: Context, options: RowOptions) {
  const rows: MergedRow[] = [];
  const dropped = new Map<string, DropCause>();
  let breaks = 0;
  for (const triplet of adapter.adapt(spans)) {
    const { prompt, response, call } = triplet;
    if (call && !call.sample) {
      const problem = `Cannot train on call ${call.id}: a hosted model gave no token ids.`;
      throw new AglError("AGL_MISSING_TOKENS", `${problem} Set \`policy\` in place of \`llm\`.`);
    }
    const temperature = call?.sampling.temperature ?? options.temperature;
    // A rewritten call opens a row, so that whoever rewrote it can score it under another prompt.
    const last = options.rowLevel === "trajectory" && !call?.sent ? rows.at(-1) : undefined;
    let row = last?.temperature === temperature && continues(last, prompt) ? last : undefined;
    const cause = causeToDrop(triplet, Boolean(row), options, policy.info.contextLength);
    if (cause) {
      if (call) dropped.set(call.id, cause);
      continue;
    }
    if (!row) {
      if (last) breaks++;
      row = { prompt, response: [], mask: [], advantages: [], samplerLogprobs: [], temperature, turns: [] };
      rows.push(row);
    }
    append(row, prompt.slice(row.prompt.length + row.response.length), 0, []);
    row.turns.push({ call, start: row.response.length, end: row.response.length + response.length });
    append(row, response, 1, call?.sample?.logprobs ?? null, triplet.allowed);
  }
  return { rows, dropped, breaks };
}

function causeToDrop(
  { prompt, response, call }: Triplet,
  merges: boolean,
  options: RowOptions,
  contextLength: number,
): DropCause | null {
  const { maskTruncated, maxPromptTokens = contextLength, maxRowTokens = contextLength } = options;
  if (response.length === 0 || prompt.length === 0) return "empty";
  if (maskTruncated && call?.sample?.finish === "length") return "truncated";
  if (!merges && prompt.length > maxPromptTokens) return "promptTooLong";
  return prompt.length + response.length > maxRowTokens ? "rowTooLong" : null;
}

function continues({ prompt, response }: Row, next: Tokens): boolean {
  return (
    prompt.every((token, i) => next[i] === token) && response.every((token, i) => next[prompt.length + i] === token)
  );
}

function append(
  row: TrainingRow,
  tokens: Tokens,
  mask: 0 | 1,
  logprobs: readonly number[] | null,
  allowed?: Row["allowed"],
): void {
  // A token is scored among those that its grammar, top-p or top-k allowed, as it was sampled.
  if (allowed) row.allowed ??= row.response.map(() => null);
  if (!logprobs) row.samplerLogprobs = null;
  for (const [index, token] of tokens.entries()) {
    row.response.push(token);
    row.mask.push(mask);
    row.allowed?.push(allowed?.[index] ?? null);
    row.advantages.push(0);
    row.samplerLogprobs?.push(logprobs?.[index] ?? 0);
  }
}
