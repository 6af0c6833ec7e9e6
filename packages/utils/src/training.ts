// What the algorithms that train weights share: the optimizer's options, and written replies as rows.
import {
  type Chat,
  type OptimOptions,
  type Policy,
  parseOptions,
  type Row,
  type Sampler,
  type Tokens,
} from "@agl/types";
import { z } from "zod";

/** To be spread into an algorithm's schema. */
export const optimizerShape = {
  learningRate: z.number().min(0).optional().describe("Unset, the policy's own."),
  warmupSteps: z.int().min(0).default(0).describe("The rate rises in a line over so many steps."),
  learningRateDecay: z
    .enum(["none", "linear", "cosine"])
    .default("none")
    .describe("How the rate falls toward 0, from the warm-up to the end."),
  weightDecay: z.number().min(0).default(0.01),
  maxGradNorm: z.number().positive().default(1).describe("A longer gradient is scaled down to this."),
};

/** The share of the rate that is left, with the share p of the steps after the warm-up done. */
const DECAY = {
  none: () => 1,
  linear: (p: number) => 1 - p,
  cosine: (p: number) => (1 + Math.cos(Math.PI * p)) / 2,
};

/** For the step under way, in a run of `steps`. No step has a rate of 0, which would waste its batch. */
export function optimizerAt(
  { step, policy }: { step: number; policy: Pick<Policy, "info"> },
  steps: number,
  options: z.output<z.ZodObject<typeof optimizerShape>>,
): Required<OptimOptions> {
  const { learningRate = policy.info.learningRate, warmupSteps, learningRateDecay, weightDecay, maxGradNorm } = options;
  const share =
    step < warmupSteps
      ? (step + 1) / warmupSteps
      : DECAY[learningRateDecay]((step - warmupSteps) / (steps - warmupSteps));
  return { learningRate: learningRate * share, weightDecay, maxGradNorm };
}

const messageSchema = z.looseObject({ role: z.string(), weight: z.literal([0, 1]).optional() });
const chatsSchema = z
  .array(z.looseObject({ messages: z.array(messageSchema) }), "it must give an array of chats, or null")
  .nullish();

/** Checks what a user's `demonstration` gave, and finds each chat's replies. One of weight 0 is only context. */
export function demonstratedReplies(chats: unknown): { chat: Chat; replies: number[] }[] {
  return (parseOptions("`demonstration`", chatsSchema, chats) ?? []).map(({ messages, ...settings }) => ({
    chat: { ...settings, messages: messages.map(({ weight: _, ...message }) => message) } as unknown as Chat,
    replies: messages.flatMap(({ role, weight }, index) => (role === "assistant" && weight !== 0 ? index : [])),
  }));
}

/**
 * The reply at `index` of a chat, as a row whose prompt is what the model would be shown at that turn. Rendering each
 * turn afresh stays right for templates that rewrite history, and the policy computes a shared prefix only once.
 */
export async function replyRow(chat: Chat, index: number, sampler: Sampler): Promise<Row> {
  const upTo = (end: number) => ({ ...chat, messages: chat.messages.slice(0, end) });
  const prompt = await sampler.encodeChat(upTo(index));
  const whole = await sampler.encodeChat(upTo(index + 1), { generationPrompt: false, asSampled: true });
  // A policy that does not know `asSampled` gives its template's text, in which the prompt's last token may merge
  // with the reply's first. So the reply starts where the two encodings part.
  const start = sharedLength(prompt, whole);
  // Many templates put a line break after the end token, where the model has already stopped.
  const end = whole.at(-1) === (await sampler.encode("\n")).at(-1) ? -1 : undefined;
  return { prompt: whole.slice(0, start), response: whole.slice(start, end) };
}

function sharedLength(a: Tokens, b: Tokens): number {
  const parting = a.findIndex((token, index) => token !== b[index]);
  return parting < 0 ? a.length : parting;
}
