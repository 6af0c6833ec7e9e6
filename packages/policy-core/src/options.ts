// The options that the policies share, and what each does with them as it opens.
import { resolve } from "node:path";
import { tokenizerOptionsSchema } from "@agl/tokenizer/internal";
import { AglError, type OpenOptions, type Policy, type PolicyPlugin } from "@agl/types";
import { z } from "zod";
import { cancelled } from "./engine.js";

export const DEFAULT_LORA = { rank: 8, alpha: 8 };
/** LoRA needs a rate about a hundred times that of full fine-tuning. */
export const LORA_LEARNING_RATE = 1e-3;

/** What is not set comes from the adapter in `from`, or else is rank 8, alpha 8 and every projection. */
export const loraSchema = <Target extends z.ZodType<string>>(target: Target) =>
  z.strictObject({
    rank: z.int().min(1).max(1024).optional().describe("Unset, that of `from`, or else 8."),
    alpha: z
      .number()
      .positive()
      .optional()
      .describe("W acts as W + (alpha / rank) B A. Unset, that of `from`, or else 8."),
    targets: z.array(target).min(1).optional().describe("The matrices to adapt. Unset, those of `from`, or else all."),
  });

/** Each policy describes it in its own words. */
export const imageSizeSchema = z.int().min(1).max(4096).optional();

/** The options that mean the same to every policy, so that a config moves between them. */
export const commonOptions = {
  model: z.string().min(1).describe("A name on the Hugging Face hub, or a folder in its format."),
  revision: z.string().min(1).optional().describe("A branch, tag or commit on the hub. Unset, it is `main`."),
  from: z.string().min(1).optional().describe("A run folder, checkpoint or PEFT adapter to start from."),
  contextLength: z
    .int()
    .min(2)
    .optional()
    .describe("The longest prompt and reply together. Unset, the most that fits."),
  constrain: z
    .boolean()
    .optional()
    .describe(
      "`false` only shows schemas and tools in the prompt, for a model that will be served with no grammar. A forced call is still enforced.",
    ),
  ...tokenizerOptionsSchema.shape,
};

/** Whatever breaks once the caller has aborted counts as the abort. */
export function cancellable(open: (context: OpenOptions) => Promise<Policy>): Pick<PolicyPlugin, "open"> {
  return {
    open: (context) =>
      open(context).catch((error) => {
        throw context.signal?.aborted ? cancelled(context.signal) : error;
      }),
  };
}

/** The folder of weights that the option `from` stands for. */
export async function startingPoint(from: string | undefined, context: OpenOptions): Promise<string | undefined> {
  const { root = ".", findCheckpoint = async (dir) => dir } = context;
  return from && findCheckpoint(resolve(root, from));
}

/** `reader` is whatever can read no more than `most` tokens. */
export function checkContextLength(contextLength: number | undefined, reader: string, most: number): void {
  if ((contextLength ?? 0) <= most) return;
  const problem = `\`contextLength\` is ${contextLength}, but ${reader} reads at most ${most} tokens.`;
  throw new AglError("AGL_INVALID_OPTION", `${problem} Lower it or leave it unset.`);
}
