import {
  AglError,
  definePlugin,
  type Metrics,
  type Policy,
  type PolicyPlugin,
  type Row,
  type Tokens,
} from "@agl/types";
import { randomStream, sum } from "@agl/utils";
import { z } from "zod";
import { adamw, type Learner } from "./adamw.js";
import { readCheckpoint, writeCheckpoint } from "./checkpoint.js";
import { allowedAlong, sample } from "./sample.js";
import { backward, score, zeros } from "./table.js";
import { decode, encode, encodeChat, FIRST_IMAGE_TOKEN, VOCABULARY } from "./tokenizer.js";

const optionsSchema = z.strictObject({
  learningRate: z.number().positive().default(2).describe("About how far one update moves a logit."),
  contextLength: z.int().min(2).default(32_768).describe("The most bytes in a prompt and its reply."),
});
export type BigramOptions = z.input<typeof optionsSchema>;

/** A stand-in for a language model that trains in milliseconds: the next byte depends only on the one before it. */
export function bigramPolicy(options: BigramOptions = {}): PolicyPlugin {
  return definePlugin("bigramPolicy", optionsSchema, options, (config) => ({
    open: async ({ seed }: { seed: number }) => openBigram(config, seed),
  }));
}

function openBigram({ learningRate, contextLength }: z.output<typeof optionsSchema>, seed: number): Policy {
  let learner: Learner = { weights: zeros(), m: zeros(), v: zeros(), updates: 0 };
  let published = zeros();
  let initial = zeros();
  let version = 0;
  const gradient = zeros();
  const unseeded = randomStream("bigram", "unseeded", seed);

  function checkFits(tokens: Tokens, length: number): void {
    if (length > contextLength) {
      const problem = `${length} tokens do not fit in a context of ${contextLength}.`;
      throw new AglError("AGL_CONTEXT_LENGTH", `${problem} Shorten the prompt, or raise \`contextLength\`.`);
    }
    const isKnown = (token: number) => (token >= 0 && token < VOCABULARY) || token >= FIRST_IMAGE_TOKEN;
    const stray = tokens.find((token) => !Number.isInteger(token) || !isKnown(token));
    if (stray !== undefined) {
      throw new AglError("AGL_INVALID_INPUT", `${stray} is not a token of the bigram policy. Use bytes, 0 to 255.`);
    }
  }

  function checkRow(row: Row): void {
    checkFits([...row.prompt, ...row.response], row.prompt.length + row.response.length);
    checkAligned(row, { mask: row.mask, allowed: row.allowed });
  }

  return {
    info: { model: "bigram", contextLength, learningRate },
    get version() {
      return version;
    },
    encodeChat: async (chat) => encodeChat(chat),
    encode: async (text, options) => encode(text, options),
    parseReply: async (tokens) => ({ role: "assistant", content: decode(tokens) }),

    async sample(request) {
      checkWanted(request.signal);
      checkFits(request.prompt, request.prompt.length + 1);
      const maxTokens = Math.min(request.maxTokens ?? Infinity, contextLength - request.prompt.length);
      const random = request.seed === undefined ? unseeded : randomStream("bigram", request.seed);
      return { version, ...(await sample(published, { ...request, maxTokens }, random)) };
    },

    allowed: allowedAlong,

    async logprobs(rows, { weights = "learner", signal } = {}) {
      checkWanted(signal);
      rows.forEach(checkRow);
      const table = { learner: learner.weights, published, initial }[weights];
      return rows.map((row) => score(table, row));
    },

    async forwardBackward(rows, loss, { entropy, signal } = {}) {
      checkWanted(signal);
      rows.forEach(checkRow);
      // Every loss runs before the gradient changes, so one that throws leaves no part of the batch behind.
      const results = rows.map((row) => ({ row, ...loss(score(learner.weights, row, entropy), row) }));
      for (const { row, dLogprobs, dEntropy } of results) checkAligned(row, { dLogprobs, dEntropy });
      const metrics: Metrics = {};
      for (const result of results) {
        backward(learner.weights, result.row, result, gradient);
        for (const [name, value] of Object.entries(result.metrics ?? {})) metrics[name] = (metrics[name] ?? 0) + value;
      }
      return { loss: sum(results.map(({ value }) => value)), metrics };
    },

    async optimStep(options = {}) {
      const result = adamw(learner, gradient, { ...options, learningRate: options.learningRate ?? learningRate });
      gradient.fill(0);
      return result;
    },

    async publish() {
      published = learner.weights.slice();
      return { version: ++version };
    },

    async restart() {
      initial = learner.weights.slice();
      learner = { weights: learner.weights, m: zeros(), v: zeros(), updates: 0 };
      gradient.fill(0);
    },

    save: (dir) => writeCheckpoint(dir, { ...learner, version }),

    async load(dir) {
      ({ version, ...learner } = await readCheckpoint(dir));
      published = learner.weights.slice();
      gradient.fill(0);
    },

    async close() {},
  };
}

function checkWanted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new AglError("AGL_CANCELLED", "The request was cancelled.", { cause: signal.reason });
}

function checkAligned({ response }: Row, lists: Record<string, ArrayLike<unknown> | undefined>): void {
  for (const [name, list] of Object.entries(lists)) {
    if (list && list.length !== response.length) {
      const problem = `\`${name}\` has ${list.length} entries for a response of ${response.length} tokens.`;
      throw new AglError("AGL_INVALID_INPUT", `${problem} Give one for each token.`);
    }
  }
}
