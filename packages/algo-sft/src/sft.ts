// Supervised fine-tuning. The loss is −Σ lp / N, over the N reply tokens of a batch.
import { hash } from "node:crypto";
import {
  type Algorithm,
  type AlgorithmContext,
  type AlgorithmInputs,
  type Chat,
  definePlugin,
  type Policy,
} from "@agl/types";
import { demonstratedReplies, sum } from "@agl/utils";
import { z } from "zod";
import { type Example, type Item, keyOf, type Reply } from "./example.js";
import { aFunction, noteData, readSources, sourcesShape } from "./sources.js";
import { batchesOf, type Encoded, planFor, scheduleShape, tokensIn, train } from "./training.js";

// biome-ignore lint/suspicious/noExplicitAny: the type of a task is the config's.
type Demonstrate = (task: any) => Chat[] | null | Promise<Chat[] | null>;

const optionsSchema = z
  .strictObject({
    from: sourcesShape.from.optional(),
    filter: sourcesShape.filter,
    demonstration: aFunction<Demonstrate>()
      .optional()
      .describe("In place of `from`: gives the chats that solve one of the config's training tasks."),
    minReward: z.number().default(1).describe("The least reward that is worth imitating, in an example that has one."),
    ...scheduleShape(8, "Chats, stored calls, or tasks"),
  })
  .refine(
    ({ from, demonstration }) => !from !== !demonstration,
    "give either `from` or `demonstration`, to say what to imitate",
  )
  .refine(
    ({ from, filter }) => from || !filter,
    "`filter` needs `from`. A `demonstration` skips a task by giving null",
  );
export type SftOptions = z.input<typeof optionsSchema>;
type Config = z.output<typeof optionsSchema>;

/** Raises the likelihood of the assistant's replies in chats, recordings, good rollouts or demonstrations. */
export function sft(options: SftOptions): Algorithm {
  return definePlugin("sft", optionsSchema, options, (config) => ({
    async plan(inputs: AlgorithmInputs) {
      return planFor((await load(inputs, config)).count, config);
    },
    async run(ctx: AlgorithmContext) {
      const { demonstration, batchSize } = config;
      const { items, count, warnings } = await load(ctx, config);
      if (!demonstration) await noteData({ items, warnings }, ctx);
      const nextChats = demonstration
        ? async () => (await Promise.all(ctx.draw(batchSize).map((task) => demonstrate(task, demonstration)))).flat()
        : batchesOf(items, ctx, config);
      await train(ctx, config, {
        count,
        nextBatch: async () => (await nextChats()).flatMap(eachReply),
        // The model then also writes a valid reply on a server that has no grammar.
        withinGrammar: false,
        backward: (batch) => crossEntropy(batch, ctx.policy),
      });
    },
  }));
}

async function load(inputs: AlgorithmInputs, { from, filter, minReward }: Config) {
  if (!from) return { items: [], count: inputs.train.length, warnings: [] };
  const read = await readSources("sft", { from, filter }, inputs, async (examples, skip) => {
    const [items, seen] = [[] as Item[], new Set<string>()];
    function isNew({ chat }: Reply): boolean {
      const key = hash("sha256", keyOf(chat));
      return !seen.has(key) && Boolean(seen.add(key));
    }
    for await (const example of examples) {
      const { source, isStored } = example;
      const reason = whyUnfit(example, minReward);
      const replies = example.replies.filter(isFit);
      if (reason) skip(source, reason);
      else if (isStored) items.push(...eachReply({ source, replies: replies.filter(isNew) }));
      else items.push({ source, replies });
    }
    return items;
  });
  return { ...read, count: read.items.length };
}

function whyUnfit({ reward, replies }: Example, minReward: number): string | null {
  if (reward === null) return "its reward is missing, which is no recommendation.";
  if (reward !== undefined && reward < minReward)
    return `its reward of ${reward} is below \`minReward\`, which is ${minReward}.`;
  return replies.some(isFit) ? null : "its reply was cut off, or has been corrected.";
}

/** Imitating a reply that was cut off would teach the model to end its turn there. */
const isFit = ({ isCutOff, isCorrected }: Reply) => !isCutOff && !isCorrected;

async function demonstrate(task: unknown, demonstration: Demonstrate): Promise<Item[]> {
  const source = `the demonstration of ${JSON.stringify(task).slice(0, 80)}`;
  return demonstratedReplies(await demonstration(task)).map(({ chat, replies }) => ({
    source,
    replies: replies.map((index) => ({ chat, index })),
  }));
}

/** A chat's early replies train even if its last outgrows the context. */
const eachReply = ({ source, replies }: Item): Item[] => replies.map((reply) => ({ source, replies: [reply] }));

function crossEntropy(batch: Encoded<Item>[], policy: Policy) {
  const rows = batch.flatMap((item) => item.rows);
  const tokens = tokensIn(rows);
  return policy.forwardBackward(rows, ({ logprobs }) => ({
    value: -sum(logprobs) / tokens,
    dLogprobs: logprobs.map(() => -1 / tokens),
  }));
}
