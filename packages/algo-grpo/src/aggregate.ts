import { sum } from "@agl/utils";
import type { GrpoConfig } from "./config.js";
import type { TrainingRow } from "./rows.js";

/**
 * Every way of averaging a mini-batch is Σᵢ weightᵢ·Sᵢ, where Sᵢ sums row i's tokens. This gives the weights,
 * so the gradient is the same however the policy splits the rows up, and whichever rows it is spared.
 */
export function rowWeights<R extends Pick<TrainingRow, "mask">>(
  rollouts: readonly R[][],
  { lossAgg, maxTokens = 1 }: Pick<GrpoConfig, "lossAgg" | "maxTokens">,
): Map<R, number> {
  const tokens = (rows: readonly R[]) => sum(rows.map(({ mask }) => sum(mask)));
  const all = rollouts.flat();
  const allTokens = tokens(all);
  const denominator = {
    "token-mean": () => allTokens,
    "seq-mean-token-mean": (row: R) => all.length * tokens([row]),
    "seq-mean-token-sum": () => all.length,
    "seq-mean-token-sum-norm": () => all.length * maxTokens,
    "per-rollout-mean": (_: R, rolloutTokens: number) => rollouts.length * rolloutTokens,
  }[lossAgg];
  return new Map(
    rollouts.flatMap((rows) => {
      const rolloutTokens = tokens(rows);
      return rows.map((row) => [row, 1 / denominator(row, rolloutTokens)] as const);
    }),
  );
}
