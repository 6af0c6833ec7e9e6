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
