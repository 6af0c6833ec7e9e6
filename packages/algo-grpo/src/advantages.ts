// From rewards to advantages: a reward is shaped, and then compared with the rest of its group.
import { latestInput, turnsOf } from "@agl/adapter-triplet";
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
  const { advantage, advantageLevel, stepWeight } = config;
  if (typeof advantage === "function") return checked(await advantage(groups), groups);
  const options = { ...config, advantage: advantage === "gigpo" ? "grpo" : advantage } as const;
  return groups.map(({ results }) => {
    const rewards = results.map((result) => shapedReward(result, config));
    let advantages = groupAdvantages(rewards, options);
    if (advantageLevel === "row") {
      // Each row is a member of the group, so a rollout with many rows pulls the baseline toward its own reward.
      const owners = results.flatMap((result, index) => mergeCalls(result, ctx, config).rows.map(() => index));
      const rowRewards = owners.map((owner) => rewards[owner] ?? null);
      const ofRows = groupAdvantages(rowRewards, options);
      advantages = rewards.map((reward, index) => (reward === null ? null : (ofRows[owners.indexOf(index)] ?? 0)));
    }
    if (advantage !== "gigpo") return advantages;
    const ofTurns = turnAdvantages(results, ctx, config);
    return results.map(({ calls }, index) => {
      const whole = advantages[index] ?? null;
      return whole === null ? null : calls.map(({ id }) => whole + stepWeight * (ofTurns.get(id) ?? 0));
    });
  });
}

/** The reward that a rollout is compared by. DAPO's penalty rises from 0 to its factor across the buffer. */
function shapedReward({ reward, calls }: RolloutResult, config: GrpoConfig): number | null {
  const { missingReward, turnDiscount, overlongBuffer, overlongFactor, maxTokens = Infinity } = config;
  if (reward === null) return missingReward === "exclude" ? null : missingReward;
  // A loss is not discounted, or it would pay to put it off.
  const turns = reward > 0 ? calls.filter(({ outcome }) => outcome === "ok").length : 0;
  const longest = Math.max(0, ...calls.map(({ sample }) => sample?.tokens.length ?? 0));
  const penalty = overlongBuffer
    ? (overlongFactor * Math.max(0, longest - (maxTokens - overlongBuffer))) / overlongBuffer
    : 0;
  return reward * turnDiscount ** turns - penalty;
}

export type AdvantageOptions = Partial<Pick<GrpoConfig, "normalizeByStd" | "stdDdof" | "advEps">> & {
  advantage?: "grpo" | "rloo" | "maxrl";
};

/**
 * One group's advantages. GRPO: Aᵢ = (Rᵢ − μ) / (σ + ε). RLOO: Aᵢ = Rᵢ − mean of the others = (Rᵢ − μ)·k / (k − 1).
 * MaxRL: Aᵢ = (Rᵢ − μ) / (μ + ε). A missing reward stays null, and enters neither μ nor σ.
 */
export function groupAdvantages(
  rewards: readonly (number | null)[],
  options: AdvantageOptions = {},
): (number | null)[] {
  const { advantage = "grpo", normalizeByStd = true, stdDdof = 1, advEps = 1e-6 } = options;
  const known = rewards.filter((reward) => reward !== null);
  if (advantage === "maxrl" && known.some((reward) => reward < 0)) {
    const problem = `MaxRL divides by a group's mean reward, and a rollout scored ${Math.min(...known)}.`;
    throw new AglError("AGL_INVALID_OPTION", `${problem} Keep rewards at 0 or more, or use another \`advantage\`.`);
  }
  // Ties and a lone rollout give exact zeros, which rounding in the mean would not.
  if (allEqual(rewards)) return rewards.map((reward) => (reward === null ? null : 0));
  const [k, μ] = [known.length, mean(known)];
  const σ = Math.sqrt(sum(known.map((reward) => (reward - μ) ** 2)) / (k - stdDdof));
  const scale = { grpo: normalizeByStd ? 1 / (σ + advEps) : 1, rloo: k / (k - 1), maxrl: 1 / (μ + advEps) }[advantage];
  return rewards.map((reward) => (reward === null ? null : (reward - μ) * scale));
}

/**
 * GiGPO's step level, by a call's id. A turn's return is Gₜ = rₜ + γ·Gₜ₊₁. The group's turns that saw the same
 * observation are a group of their own, in which those returns are compared as rewards are.
 */
function turnAdvantages(results: RolloutResult[], ctx: AlgorithmContext, config: GrpoConfig): Map<string, number> {
  const byObservation = new Map<string, Map<string, number>>();
  for (const result of results) {
    const total = shapedReward(result, config);
    if (total === null) continue;
    const turns = turnsOf(result, ctx.adapter);
    // The last turn gets whatever of the total no earlier turn earned, such as a judge's score.
    const earlier = turns.slice(0, -1).map(({ reward }) => (ctx.rewardMode === "stepSum" ? (reward ?? 0) : 0));
    let future = 0;
    for (const [t, { call }] of [...turns.entries()].reverse()) {
      future = (earlier[t] ?? total - sum(earlier)) + config.stepDiscount * future;
      const seen = JSON.stringify([call.agent, call.request ? latestInput(call.request.messages) : call.prompt]);
      byObservation.set(seen, (byObservation.get(seen) ?? new Map()).set(call.id, future));
    }
  }
  return new Map(
    [...byObservation.values()].flatMap((returns) => {
      const advantages = groupAdvantages([...returns.values()], { ...config, advantage: "grpo" });
      return [...returns.keys()].map((id, index) => [id, advantages[index] ?? 0]);
    }),
  );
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
