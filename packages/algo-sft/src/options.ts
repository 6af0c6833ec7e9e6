import { z } from "zod";

export const optionsSchema = z.strictObject({
  from: z.string().min(1).describe("A JSONL file of chats, or the folder of a run or of `agl eval --out`."),
  minReward: z
    .number()
    .default(1)
    .describe("The least reward of a rollout, or of a chat that has one, that is worth imitating."),
  steps: z.int().min(1).optional(),
  epochs: z.number().positive().default(1).describe("Passes over the examples, unless `steps` is set."),
  batchSize: z.int().min(1).default(8).describe("Chats, or calls of rollouts, in a step."),
  learningRate: z.number().min(0).optional().describe("Unset, the policy's own."),
  weightDecay: z.number().min(0).default(0.01),
  maxGradNorm: z.number().positive().default(1),
});
export type SftOptions = z.input<typeof optionsSchema>;
export type Config = z.output<typeof optionsSchema>;
