// The loop that sft(), kto() and dpo() share: take a batch, encode it, update, and publish.
import { AglError, type AlgorithmContext, type Metrics, type Plan, type Policy, type Row } from "@agl/types";
import { optimizerAt, optimizerShape, replyRow, shuffled, sum } from "@agl/utils";
import { z } from "zod";
import { type Item, promptOf, type Reply, Skipped } from "./example.js";

export const scheduleShape = (batchSize: number, of: string) => ({
  steps: z.int().min(1).optional(),
  epochs: z.number().positive().default(1).describe("Passes over the examples, unless `steps` is set."),
  batchSize: z.int().min(1).default(batchSize).describe(`${of} in a step.`),
  ...optimizerShape,
});
type Schedule = z.output<z.ZodObject<ReturnType<typeof scheduleShape>>>;

function lengthOf(count: number, { steps, epochs, batchSize }: Schedule) {
  // With no tasks there is still one step, whose draw says what is missing.
  const stepsPerEpoch = Math.ceil(count / batchSize) || 1;
  return { stepsPerEpoch, steps: steps ?? Math.ceil(epochs * stepsPerEpoch) };
}

export function planFor(count: number, schedule: Schedule): Plan {
  return { steps: lengthOf(count, schedule).steps, needsPolicy: true, needsAgent: false };
}

/** Gives the batch of the step under way. Each epoch has an order of its own, which a resumed run finds again. */
export function batchesOf<T>(items: T[], ctx: AlgorithmContext, schedule: Schedule): () => T[] {
  const { stepsPerEpoch } = lengthOf(items.length, schedule);
  let order: T[] | undefined;
  return () => {
    const [epoch, place] = [Math.floor(ctx.step / stepsPerEpoch), ctx.step % stepsPerEpoch];
    if (place === 0 || !order) order = shuffled(items, ctx.random("order", epoch));
    return order.slice(place * schedule.batchSize, (place + 1) * schedule.batchSize);
  };
}

/** With a row for each reply. */
export type Encoded<T extends Item> = T & { rows: Row[] };

interface Method<T extends Item> {
  /** Of whatever `batchSize` counts, in an epoch. */
  count: number;
  nextBatch(): T[] | Promise<T[]>;
  /** Whether each token is scored among those that the request's tools or schema allow, as the policy samples it. */
  withinGrammar: boolean;
  /** Adds the batch's gradient to the policy's. */
  backward(batch: Encoded<T>[]): Promise<{ loss: number; metrics: Metrics }>;
}

export async function train<T extends Item>(ctx: AlgorithmContext, schedule: Schedule, method: Method<T>) {
  const { policy, log } = ctx;
  const { steps, stepsPerEpoch } = lengthOf(method.count, schedule);
  let hasTrained = ctx.step > 0;

  while (ctx.step < steps) {
    // A policy remembers only the images that it encoded lately, so nothing is encoded before its step.
    const { batch, skipped, tooLong } = await encodeBatch(method, policy);
    hasTrained ||= batch.length > 0;
    if (!hasTrained && ctx.step + 1 >= Math.min(steps, stepsPerEpoch)) throw nothingTrained(skipped, tooLong);
    if (skipped.count > 0) log.warn(`Step ${ctx.step + 1} leaves out ${skipped.count} example(s):${skipped}`);

    const rows = batch.flatMap((item) => item.rows);
    const metrics: Metrics = {
      "train/rows": rows.length,
      "train/tokens": tokensIn(rows),
      "train/tooLong": tooLong,
      ...(skipped.count > tooLong && { "train/refused": skipped.count - tooLong }),
    };
    if (batch.length > 0) {
      const optimizer = optimizerAt(ctx, steps, schedule);
      const { loss, metrics: own } = await method.backward(batch);
      const { gradNorm, applied } = await policy.optimStep(optimizer);
      await policy.publish();
      Object.assign(
        metrics,
        { "train/learningRate": optimizer.learningRate },
        applied ? { "train/loss": loss, "train/gradNorm": gradNorm, ...own } : { "train/skippedUpdates": 1 },
      );
    }
    await ctx.endStep(metrics);
  }
}

export const tokensIn = (rows: Row[]) => sum(rows.map(({ response }) => response.length));

function nothingTrained(skipped: Skipped, tooLong: number): AglError {
  const reasons = skipped.count > 0 ? `In the last batch:${skipped}` : "Give chats with an assistant's message.";
  const code = tooLong > 0 ? "AGL_CONTEXT_LENGTH" : "AGL_INVALID_INPUT";
  return new AglError(code, `There was no reply that the model could train on. ${reasons}`);
}

/** A template may refuse one chat among thousands, as a text-only model does an image. An image may have been deleted. */
const FAULTS_OF_A_CHAT = ["AGL_INVALID_INPUT", "AGL_UNSUPPORTED", "AGL_NOT_FOUND"];

async function encodeBatch<T extends Item>({ nextBatch, withinGrammar }: Method<T>, policy: Policy) {
  const { contextLength } = policy.info;
  const [batch, skipped] = [[] as Encoded<T>[], new Skipped()];
  let tooLong = 0;
  for (const item of await nextBatch()) {
    try {
      const rows = await Promise.all(item.replies.map((reply) => encode(reply, policy, withinGrammar)));
      if (rows.every(({ prompt, response }) => prompt.length + response.length <= contextLength)) {
        batch.push({ ...item, rows });
        continue;
      }
      tooLong++;
      const remedy = "Shorten it, or raise the policy's `contextLength`.";
      skipped.add(item.source, `it does not fit in the context of ${contextLength} tokens. ${remedy}`);
    } catch (error) {
      if (!AglError.is(error) || !FAULTS_OF_A_CHAT.includes(error.code)) throw error;
      skipped.add(item.source, error.message);
    }
  }
  return { batch, skipped, tooLong };
}

async function encode(reply: Reply, policy: Policy, withinGrammar: boolean): Promise<Row> {
  const { index, isCutOff } = reply;
  const chat = (await reply.withImages?.(reply.chat)) ?? reply.chat;
  const { prompt, response: whole } = await replyRow(chat, index, policy);
  // The template closes every reply with an end token, which one that was cut off never had.
  const response = isCutOff ? whole.slice(0, -1) : whole;
  return { prompt, response, allowed: withinGrammar ? await policy.allowed?.(promptOf(reply), response) : undefined };
}
