import type { TreeNode } from "@agl/gpu-core/internal";
import { onlyToken } from "@agl/grammar";
import type { Row, TokenSet, Tokens } from "@agl/types";
import type { MemoryPlan } from "./memory.js";

function sharedLength(a: Tokens, b: Tokens): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length += 1;
  return length;
}

/** Dictionary order, which is the depth-first order of a prefix tree. */
export function compareTokens(a: Tokens, b: Tokens): number {
  const at = sharedLength(a, b);
  return (a[at] ?? -1) - (b[at] ?? -1);
}

/** The positions in a row's response that need a score. A token that was the only choice has the log-prob 0. */
const scored = ({ response, mask, allowed }: Row) =>
  [...response.keys()].filter((i) => (!mask || mask[i]) && !(allowed?.[i] && onlyToken(allowed[i]) !== undefined));

/** Each row's index and the tokens that the model must read, which end before its last scored one. Sorted. */
function contextsOf(rows: readonly Row[]): { index: number; tokens: Tokens }[] {
  const contexts = rows.map((row, index) => {
    const last = scored(row).at(-1);
    return { index, tokens: last === undefined ? [] : row.prompt.concat(row.response.slice(0, last)) };
  });
  return contexts.sort((a, b) => compareTokens(a.tokens, b.tokens));
}

/**
 * Groups the indices of rows so that each group's tree has at most `microBatchTokens` nodes, or holds one longer path.
 * Past `keepTokens` a tree recomputes activations, so it is cut there too if that repeats only a short prefix.
 */
export function microBatches(rows: readonly Row[], { microBatchTokens, keepTokens }: MemoryPlan): number[][] {
  const batches: number[][] = [];
  let previous: Tokens = [];
  let size = 0;
  for (const { index, tokens } of contextsOf(rows)) {
    const shared = sharedLength(previous, tokens);
    size += tokens.length - shared;
    const limit = shared < keepTokens / 4 ? keepTokens : microBatchTokens;
    if (batches.length === 0 || size > Math.max(limit, tokens.length)) {
      batches.push([]);
      size = tokens.length;
    }
    batches.at(-1)?.push(index);
    previous = tokens;
  }
  return batches;
}

/** A token to score after the node in `slot`. Rows that agree up to and including it share one. */
export interface Target {
  slot: number;
  token: number;
  temperature: number;
  allowed: TokenSet | null;
  uses: { row: number; position: number }[];
}

/** Each distinct prefix of the rows once, in depth-first order, which is also the order of the slots. */
export function packRows(rows: readonly Row[]): { nodes: TreeNode[]; targets: Target[] } {
  const nodes: TreeNode[] = [];
  const targets = new Map<string, Target>();
  const path: TreeNode[] = [];
  let previous: Tokens = [];
  for (const { index, tokens } of contextsOf(rows)) {
    path.length = sharedLength(previous, tokens);
    for (const token of tokens.slice(path.length)) {
      const node = { token, parent: path.at(-1), depth: path.length, slot: nodes.length };
      nodes.push(node);
      path.push(node);
    }
    previous = tokens;

    const row = rows[index] as Row;
    // Greedy samples report the log-probs of temperature 1.
    const temperature = row.temperature || 1;
    for (const position of scored(row)) {
      const { slot } = path[row.prompt.length + position - 1] as TreeNode;
      const token = row.response[position] as number;
      const allowed = row.allowed?.[position] ?? null;
      const key = `${slot} ${token} ${temperature} ${allowed}`;
      const target = targets.get(key) ?? { slot, token, temperature, allowed, uses: [] };
      target.uses.push({ row: index, position });
      targets.set(key, target);
    }
  }
  return { nodes, targets: [...targets.values()] };
}
