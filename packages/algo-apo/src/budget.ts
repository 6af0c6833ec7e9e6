import { AglError, type AlgorithmContext, type AlgorithmInputs } from "@agl/types";
import type { Config } from "./options.js";

/** The most rollouts that the Trainer spends on checking that the agent is wired up. */
const PREFLIGHT = 12;

/** The most that a round can spend, with room left for the Trainer's validation after it. */
function roundCost({ val }: AlgorithmInputs, config: Config, beam: number, rewrites: number): number {
  const batch = Math.min(config.valBatchSize, val.length);
  const leader = batch < val.length ? val.length : 0;
  return rewrites * config.gradientBatchSize + (beam + rewrites) * batch + leader + val.length;
}

/** Refuses, before anything is spent, a budget that could not try one rewrite. */
export function checkBudget(inputs: AlgorithmInputs, config: Config): void {
  const { maxRollouts = Infinity } = config;
  // The first prompt is validated twice: by the Trainer, and by the search, which needs each task's reward.
  const least = PREFLIGHT + 2 * inputs.val.length + roundCost(inputs, config, 1, 1);
  if (maxRollouts >= least) return;
  const problem = `\`maxRollouts\` is ${maxRollouts}, and trying one rewrite takes up to ${least} with ${inputs.val.length} validation tasks.`;
  throw new AglError("AGL_INVALID_OPTION", `apo(): ${problem} Raise it, or validate on fewer tasks.`);
}

/** How many rewrites the next round can afford. Settling this first means that no round is cut off half done. */
export function affordable(ctx: AlgorithmContext, config: Config, beam: number, spent: number): number {
  const { maxRollouts = Infinity, beamWidth, branchFactor } = config;
  let rewrites = beamWidth * branchFactor;
  while (rewrites > 0 && spent + roundCost(ctx, config, beam, rewrites) > maxRollouts) rewrites--;
  return rewrites;
}
