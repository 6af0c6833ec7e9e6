import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import {
  AglError,
  type Algorithm,
  type AlgorithmContext,
  type AlgorithmInputs,
  type Chat,
  definePlugin,
  failureOf,
  type Loss,
  type Row,
} from "@agl/types";
import { demonstratedReplies, optimizerAt, optimizerShape, replyRow, shuffled, sum } from "@agl/utils";
import { z } from "zod";
import { type Example, readChats, whySkipped } from "./chat-file.js";
import { readRollouts } from "./run-folder.js";

// biome-ignore lint/suspicious/noExplicitAny: the type of a task is the config's.
type Demonstrate = (task: any) => Chat[] | null | Promise<Chat[] | null>;

const optionsSchema = z
  .strictObject({
    from: z
      .string()
      .min(1)
      .optional()
      .describe("A JSONL file of chats, or the folder of a run or of `agl eval --out`."),
    demonstration: z
      .custom<Demonstrate>((value) => typeof value === "function", "expected a function")
      .optional()
      .describe("In place of `from`: gives the chats that solve one of the config's training tasks."),
    minReward: z
      .number()
      .default(1)
      .describe("The least reward of a rollout, or of a chat that has one, that is worth imitating."),
    steps: z.int().min(1).optional(),
    epochs: z.number().positive().default(1).describe("Passes over the examples, unless `steps` is set."),
    batchSize: z.int().min(1).default(8).describe("Chats, calls of rollouts, or tasks in a step."),
    ...optimizerShape,
  })
  .refine(
    ({ from, demonstration }) => !from !== !demonstration,
    "give either `from` or `demonstration`, to say what to imitate",
  );
export type SftOptions = z.input<typeof optionsSchema>;
type Config = z.output<typeof optionsSchema>;

/** Supervised fine-tuning: raises the likelihood of the assistant's replies in chats, good rollouts or demonstrations. */
export function sft(options: SftOptions): Algorithm {
  return definePlugin("sft", optionsSchema, options, (config) => ({
    plan: (inputs: AlgorithmInputs) => load(inputs, config).then(({ steps }) => ({ steps, needsPolicy: true })),
    run: (ctx: AlgorithmContext) => train(ctx, config),
  }));
}

async function load(inputs: AlgorithmInputs, { from, minReward, steps, epochs, batchSize }: Config) {
  const read = from ? await readExamples(from, minReward, inputs) : { examples: [] };
  // With no tasks there is still one step, whose draw says what is missing.
  const stepsPerEpoch = Math.ceil((from ? read.examples : inputs.train).length / batchSize) || 1;
  return { leaked: 0, skipped: 0, ...read, stepsPerEpoch, steps: steps ?? Math.ceil(epochs * stepsPerEpoch) };
}

async function readExamples(from: string, minReward: number, inputs: AlgorithmInputs) {
  const path = resolve(inputs.root, from);
  const stats = await stat(path).catch((cause) => {
    const remedy = "A relative path starts from the config's folder.";
    throw new AglError("AGL_NOT_FOUND", `sft(): \`from\` is ${path}, which does not exist. ${remedy}`, { cause });
  });
  return stats.isDirectory() ? readRollouts(path, minReward, inputs) : readChats(path, minReward);
}

async function demonstrate(task: unknown, demonstration: Demonstrate): Promise<Example[]> {
  const source = `the demonstration of ${JSON.stringify(task).slice(0, 80)}`;
  return demonstratedReplies(await demonstration(task)).map(({ chat, replies }) => ({ ...chat, replies, source }));
}

async function train(ctx: AlgorithmContext, config: Config): Promise<void> {
  const { policy, log } = ctx;
  const { batchSize, demonstration } = config;
  const { examples, leaked, skipped, stepsPerEpoch, steps } = await load(ctx, config);
  if (skipped > 0) {
    log.warn(
      `sft() leaves out ${skipped} of ${skipped + examples.length} chats: each ${whySkipped(config.minReward)}.`,
    );
  }
  if (leaked > 0) {
    log.warn(`${leaked} of the rollouts to imitate answer this run's validation tasks, so its score will flatter it.`);
  }
  let order: Example[] | undefined;
  let trained = ctx.step > 0;

  while (ctx.step < steps) {
    const [epoch, place] = [Math.floor(ctx.step / stepsPerEpoch), ctx.step % stepsPerEpoch];
    if (place === 0 || !order) order = shuffled(examples, ctx.random("order", epoch));
    const batch = demonstration
      ? (await Promise.all(ctx.draw(batchSize).map((task) => demonstrate(task, demonstration)))).flat()
      : order.slice(place * batchSize, (place + 1) * batchSize);
    const all = await encode(batch, ctx);
    const rows = all.filter((row) => fits(row, policy.info.contextLength));
    const tokens = sum(rows.map(({ response }) => response.length));
    const metrics = { "train/rows": rows.length, "train/tokens": tokens, "train/tooLong": all.length - rows.length };

    if (rows.length > 0) {
      const optimizer = optimizerAt(ctx, steps, config);
      const { loss } = await policy.forwardBackward(rows, crossEntropy(tokens));
      const { gradNorm, applied } = await policy.optimStep(optimizer);
      await policy.publish();
      Object.assign(
        metrics,
        { "train/learningRate": optimizer.learningRate },
        applied ? { "train/loss": loss, "train/gradNorm": gradNorm } : { "train/skippedUpdates": 1 },
      );
      trained = true;
    } else if (!trained && ctx.step + 1 >= Math.min(steps, stepsPerEpoch)) {
      if (all.length === 0)
        throw new AglError(
          "AGL_INVALID_INPUT",
          "`demonstration` gave no reply to imitate. Return chats with an assistant's message.",
        );
      const problem = `No example fits in the model's context of ${policy.info.contextLength} tokens.`;
      throw new AglError("AGL_CONTEXT_LENGTH", `${problem} Shorten them, or raise the policy's \`contextLength\`.`);
    }
    await ctx.endStep(metrics);
  }
}

const fits = ({ prompt, response }: Row, contextLength: number) => prompt.length + response.length <= contextLength;

async function encode(examples: Example[], { policy, log, step }: AlgorithmContext): Promise<Row[]> {
  const rows = await Promise.all(
    examples.map(({ replies, source, ...chat }) =>
      Promise.all(replies.map((index) => replyRow(chat, index, policy))).catch((cause) => {
        throw new AglError("AGL_INVALID_INPUT", `${source}: ${failureOf(cause).message}`, { cause });
      }),
    ),
  );
  const long = examples.filter((_, index) => !rows[index]?.every((row) => fits(row, policy.info.contextLength)));
  if (long.length > 0) {
    log.warn(
      `Step ${step + 1} leaves out replies that outgrow the context, in ${long.map(({ source }) => source).join("; ")}.`,
    );
  }
  return rows.flat();
}

/** −Σ lp / N, over the N reply tokens of the whole batch. */
function crossEntropy(tokens: number): Loss {
  return ({ logprobs }) => ({ value: -sum(logprobs) / tokens, dLogprobs: logprobs.map(() => -1 / tokens) });
}
