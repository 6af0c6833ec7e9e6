import { resolve } from "node:path";
import { deriveSeed } from "@agl/internal";
import type { ChatTokenizer } from "@agl/tokenizer";
import {
  type Metrics,
  type Policy,
  parseOptions,
  type Row,
  type Sample,
  type Scores,
  samplingSchema,
} from "@agl/types";
import { z } from "zod";
import { checkSequence, derivativesOf, type Limits, plainRow } from "./checks.js";
import type { MemoryPlan } from "./engine/memory.js";
import { microBatches } from "./engine/prefix-tree.js";
import type { Reply } from "./engine/sampler.js";
import type { EngineThread } from "./thread.js";

/** LoRA needs a rate about a hundred times that of full fine-tuning. */
const LEARNING_RATE = 1e-3;

const optimSchema = z.strictObject({
  learningRate: z.number().min(0).default(LEARNING_RATE),
  weightDecay: z.number().min(0).default(0),
  maxGradNorm: z.number().positive().or(z.literal(Number.POSITIVE_INFINITY)).default(Number.POSITIVE_INFINITY),
});

interface Parts extends Limits {
  thread: EngineThread;
  tokenizer: ChatTokenizer;
  model: string;
  memory: MemoryPlan;
  seed: number;
}

/** The caller's side of the policy: it checks input, handles text and runs the loss. */
export function createPolicy(parts: Parts): Policy {
  const { thread, tokenizer, model, contextLength, memory } = parts;
  let version = 0;
  let unseeded = 0;

  // Sampling overlaps with anything, but the learner's verbs run in the order in which they were called.
  let queue: Promise<unknown> = Promise.resolve();
  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = queue.then(work);
    queue = result.catch(() => {});
    return result;
  }

  function batchesOf(rows: Row[]): { indices: number[]; rows: Row[] }[] {
    const plain = rows.map((row, index) => plainRow(row, index, parts));
    return microBatches(plain, memory).map((indices) => ({
      indices,
      rows: indices.map((index) => plain[index] as Row),
    }));
  }

  return {
    info: { model, contextLength, learningRate: LEARNING_RATE },
    get version() {
      return version;
    },
    encodeChat: async (chat, options) => tokenizer.encodeChat(chat, options),
    encode: async (text, options) => tokenizer.encode(text, options),
    parseReply: async (tokens, chat) => tokenizer.parseReply(tokens, chat),

    async sample({ prompt, signal, onToken, ...request }) {
      const { temperature = 1, topP = 1, topK = 0, ...rest } = parseOptions("sample()", samplingSchema, request);
      checkSequence("The request", prompt, [], 1, parts);
      const maxTokens = Math.min(rest.maxTokens ?? contextLength, contextLength - prompt.length);
      const seed = rest.seed ?? deriveSeed(parts.seed, "unseeded", unseeded++);
      const stop = request.stop?.filter(Boolean) ?? [];
      const settings = { temperature, topP, topK, maxTokens, seed, stop, endTokens: tokenizer.endTokens };
      const pieceOf = tokenizer.piecer();
      const report = onToken && ((token: number) => onToken(token, pieceOf(token)));
      return withText(await thread.call("sample", { prompt, ...settings }, signal, report), stop, tokenizer);
    },

    logprobs: (rows, { weights = "learner", signal } = {}) =>
      inTurn(async () => {
        const scores = new Array<Scores>(rows.length);
        for (const batch of batchesOf(rows)) {
          const own = await thread.call("score", { rows: batch.rows, weights }, signal);
          for (const [i, index] of batch.indices.entries()) scores[index] = own[i] as Scores;
        }
        return scores;
      }),

    forwardBackward: (rows, loss, { entropy = false, signal } = {}) =>
      inTurn(async () => {
        const total = { loss: 0, metrics: {} as Metrics };
        let complete = false;
        try {
          for (const batch of batchesOf(rows)) {
            const scores = await thread.call("forward", { rows: batch.rows, entropy }, signal);
            const derivatives = batch.indices.map((index, i) => {
              const row = rows[index] as (typeof rows)[number];
              const result = loss(scores[i] as Scores, row);
              total.loss += result.value;
              for (const [name, value] of Object.entries(result.metrics ?? {})) {
                total.metrics[name] = (total.metrics[name] ?? 0) + value;
              }
              return derivativesOf(result, row, entropy);
            });
            await thread.call("backward", derivatives, signal);
          }
          complete = true;
        } finally {
          await thread.call("settle", complete);
        }
        return total;
      }),

    optimStep: (options = {}) =>
      inTurn(() => thread.call("optimStep", parseOptions("optimStep()", optimSchema, options))),
    publish: () =>
      inTurn(async () => {
        version = await thread.call("publish", undefined);
        return { version };
      }),
    save: (dir) => inTurn(() => thread.call("save", resolve(dir))),
    load: (dir) =>
      inTurn(async () => {
        version = await thread.call("load", resolve(dir));
      }),
    export: (dir, { merged = false } = {}) => inTurn(() => thread.call("export", { target: resolve(dir), merged })),
    close: () => thread.close(),
  };
}

function withText(reply: Reply, stop: string[], { decode, piecer }: ChatTokenizer): Sample {
  const sample = { ...reply, pieces: reply.tokens.map(piecer()) };
  const text = decode(reply.finish === "end" ? reply.tokens.slice(0, -1) : reply.tokens);
  const [stopString] = stop.filter((one) => text.includes(one)).sort((a, b) => text.indexOf(a) - text.indexOf(b));
  return stopString ? { ...sample, text: text.slice(0, text.indexOf(stopString)), stopString } : { ...sample, text };
}
