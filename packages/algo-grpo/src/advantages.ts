// From rewards to advantages: a reward is shaped, and then compared with the rest of its group.
import { AglError, type AlgorithmContext, type RolloutResult } from "@agl/types";
import { mean, sum } from "@agl/utils";
import type { GrpoConfig } from "./config.js";
import { type Advantage, type FinishedGroup, mergeCalls } from "./rows.js";

/** For each rollout of each group. They come before the rows, so a call that is dropped never changes a baseline. */
export async function advantagesOf(
  groups: FinishedGroup[],
  ctx: AlgorithmContext,
  config: GrpoConfig,
): Promise<Advantage[][]> {
  const { advantage, advantageLevel } = config;
  if (typeof advantage === "function") return checked(await advantage(groups), groups);
  const options = { ...config, advantage };
  return groups.map(({ results }) => {
    const rewards = results.map((result) => shapedReward(result, config));
    if (advantageLevel === "rollout") return groupAdvantages(rewards, options);
    // Each row is a member of the group, so a rollout with many rows pulls the baseline toward its own reward.
    const owners = results.flatMap((result, index) => mergeCalls(result, ctx, config).rows.map(() => index));
    const rowRewards = owners.map((owner) => rewards[owner] ?? null);
    const advantages = groupAdvantages(rowRewards, options);
    return rewards.map((reward, index) => (reward === null ? null : (advantages[owners.indexOf(index)] ?? 0)));
  });
}

/** The reward that a rollout is compared by. DAPO's penalty rises from 0 to its factor across the buffer. */
function shapedReward({ reward, calls }: RolloutResult, config: GrpoConfig): number | null {
  const { missingReward, overlongBuffer, overlongFactor, maxTokens = Infinity } = config;
  if (reward === null) return missingReward === "exclude" ? null : missingReward;
  if (!overlongBuffer) return reward;
  const longest = Math.max(0, ...calls.map(({ sample }) => sample?.tokens.length ?? 0));
  return reward - (overlongFactor * Math.max(0, longest - (maxTokens - overlongBuffer))) / overlongBuffer;
}

export type AdvantageOptions = Partial<Pick<GrpoConfig, "normalizeByStd" | "stdDdof" | "advEps">> & {
  advantage?: "grpo" | "rloo";
};

/**
 * One group's advantages. GRPO: Aᵢ = (Rᵢ − μ) / (σ + ε). RLOO: Aᵢ = Rᵢ − mean of the others = (Rᵢ − μ)·k / (k − 1).
 * A missing reward stays null, and enters neither μ nor σ.
 */
export function groupAdvantages(
  rewards: readonly (number | null)[],
  options: AdvantageOptions = {},
): (number | null)[] {
  const { advantage = "grpo", normalizeByStd = true, stdDdof = 1, advEps = 1e-6 } = options;
  const known = rewards.filter((reward) => reward !== null);
  // Ties and a lone rollout give exact zeros, which rounding in the mean would not.
  if (allEqual(rewards)) return rewards.map((reward) => (reward === null ? null : 0));
  const [k, μ] = [known.length, mean(known)];
  const σ = Math.sqrt(sum(known.map((reward) => (reward - μ) ** 2)) / (k - stdDdof));
  const scale = advantage === "rloo" ? k / (k - 1) : normalizeByStd ? 1 / (σ + advEps) : 1;
  return rewards.map((reward) => (reward === null ? null : (reward - μ) * scale));
}

export function isTied(results: RolloutResult[], config: GrpoConfig): boolean {
  return allEqual(results.map((result) => shapedReward(result, config)));
}

const allEqual = (rewards: readonly (number | null)[]) =>
  new Set(rewards.filter((reward) => reward !== null)).size <= 1;

function checked(advantages: Advantage[][], groups: FinishedGroup[]): Advantage[][] {
  for (const [g, { results }] of groups.entries()) {
    for (const [r, { calls }] of results.entries()) {
      const given = advantages?.[g]?.[r];
      const perCall = Array.isArray(given) && given.length === calls.length && given.every(Number.isFinite);
      if (given === null || Number.isFinite(given) || perCall) continue;
      const problem = `The \`advantage\` function gave ${given} for rollout ${r} of group ${g}.`;
      const remedy = `Give a finite number, an array with one for each of its ${calls.length} call(s), or null.`;
      throw new AglError("AGL_INVALID_OPTION", `${problem} ${remedy}`);
    }
  }
  return advantages;
}
