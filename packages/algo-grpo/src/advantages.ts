import { mean, sum } from "@agl/utils";
import type { GrpoConfig } from "./config.js";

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
  if (isTied(rewards)) return rewards.map((reward) => (reward === null ? null : 0));
  const [k, μ] = [known.length, mean(known)];
  const σ = Math.sqrt(sum(known.map((reward) => (reward - μ) ** 2)) / (k - stdDdof));
  const scale = advantage === "rloo" ? k / (k - 1) : normalizeByStd ? 1 / (σ + advEps) : 1;
  return rewards.map((reward) => (reward === null ? null : (reward - μ) * scale));
}

export function isTied(rewards: readonly (number | null)[]): boolean {
  return new Set(rewards.filter((reward) => reward !== null)).size <= 1;
}
