import { DEVICE_NAMES } from "@agl/gpu-core";
import { tokenizerOptionsSchema } from "@agl/tokenizer";
import { z } from "zod";
import { PROJECTIONS } from "./families/family.js";

export const optionsSchema = z.strictObject({
  model: z.string().min(1).describe("A name on the Hugging Face hub, or a folder in its format."),
  revision: z.string().min(1).optional().describe("A branch, tag or commit on the hub. Unset, it is `main`."),
  lora: z
    .strictObject({
      rank: z.int().min(1).max(1024).optional(),
      alpha: z.number().positive().optional(),
      targets: z.array(z.enum(PROJECTIONS)).min(1).optional(),
    })
    .optional()
    .describe("What is not set comes from the adapter in `from`, or else is rank 8, alpha 8 and every projection."),
  from: z.string().min(1).optional().describe("A run folder, checkpoint or PEFT adapter to start from."),
  device: z
    .enum([...DEVICE_NAMES, "auto"])
    .default("cpu")
    .describe("`auto` is CUDA if that works here, else the CPU."),
  contextLength: z
    .int()
    .min(2)
    .optional()
    .describe("The longest prompt and reply together. Unset, the most that fits."),
  microBatchTokens: z.int().min(1).optional().describe("Distinct tokens trained at once. Unset, memory decides."),
  ...tokenizerOptionsSchema.shape,
});

export type OnnxPolicyOptions = z.input<typeof optionsSchema>;
export type Options = z.output<typeof optionsSchema>;
