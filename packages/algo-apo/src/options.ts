import { AglError, type AlgorithmContext, type AlgorithmInputs } from "@agl/types";
import { hostedModelSchema } from "@agl/utils/hosted";
import { z } from "zod";

const count = z.int().min(1);
const text = z.string().trim().min(1);

export const optionsSchema = z.strictObject({
  prompt: text.optional().describe("The name of the resource to improve. Unset, the first that is a prompt."),
  llm: hostedModelSchema.optional().describe("The model that criticises and rewrites. Unset, the config's `llm`."),
  gradientModel: text.optional().describe("Another model at that endpoint, for the critiques."),
  applyEditModel: text.optional().describe("Another model at that endpoint, for the rewrites."),
  diversityTemperature: z.number().min(0).default(1).describe("Of the critiques and the rewrites."),
  criticInstructions: text.optional().describe("What the critic should look for, in place of the built-in angles."),
  gradientBatchSize: count.default(4).describe("Training rollouts that each critique reads."),
  valBatchSize: count.default(16).describe("Validation tasks on which a round's prompts are ranked."),
  beamWidth: count.default(4).describe("Prompts that survive a round."),
  branchFactor: count.default(4).describe("Rewrites for each place in the beam."),
  beamRounds: count.default(3),
  maxRollouts: count.optional().describe("For the whole run, with the Trainer's own checks and validations."),
});
export type ApoOptions = z.input<typeof optionsSchema>;
export type Config = z.output<typeof optionsSchema>;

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
