import { writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { allows, createMatchers, replyGrammar } from "@agl/grammar";
import type { ChatTokenizer } from "@agl/tokenizer";
import {
  AglError,
  type Loss,
  type Metrics,
  type Policy,
  parseOptions,
  type Row,
  type SampleRequest,
  type Scores,
  type Tokens,
} from "@agl/types";
import { samplingSchema } from "@agl/types/internal";
import { deriveSeed } from "@agl/utils";
import pLimit from "p-limit";
import { z } from "zod";
import { type Derivatives, type Engine, withText } from "./engine.js";
import { createImages, isImageId } from "./images.js";

interface Parts {
  engine: Engine;
  tokenizer: ChatTokenizer;
  info: Policy["info"];
  vocabulary: number;
  seed: number;
  /** The option of that name. */
  constrain?: boolean;
  /** As it was opened. */
  sampleOnly?: boolean;
}

/** The caller's side of a policy: it checks input, handles text and runs the loss. */
export function createPolicy(parts: Parts): Policy {
  const { engine, tokenizer, info, vocabulary } = parts;
  const { contextLength } = info;
  const limits = { vocabulary, contextLength };
  const optimSchema = z.strictObject({
    learningRate: z.number().min(0).default(info.learningRate),
    weightDecay: z.number().min(0).default(0),
    maxGradNorm: z.number().positive().or(z.literal(Number.POSITIVE_INFINITY)).default(Number.POSITIVE_INFINITY),
  });
  // Sampling overlaps with anything, but the learner's verbs run in the order in which they were called.
  const inTurn = takingTurns();
  const { encodeChat, filesIn, nextVersion } = createImages(info.model, tokenizer, engine.vision, !parts.sampleOnly);
  const startMatcher = createMatchers(() => tokenizer);
  let version = 0;
  let unseeded = 0;

  function grammarOf({ chat, constraint }: Pick<SampleRequest, "chat" | "constraint">) {
    // Nothing in a prompt asks for a forced call, so that always takes a grammar.
    const isForced = chat?.toolChoice === "required" || typeof chat?.toolChoice === "object";
    return parts.constrain === false && !isForced ? undefined : replyGrammar({ chat, constraint }, tokenizer);
  }

  function batchesOf(rows: Row[]) {
    const plain = rows.map((row, index) => plainRow(row, index, limits));
    return engine.batches(plain).map((indices) => {
      const own = indices.map((index) => plain[index] as Row);
      return { indices, rows: own, images: filesIn(own.map(({ prompt, response }) => prompt.concat(response))) };
    });
  }

  return {
    info: { ...info, toolFormat: tokenizer.toolFormat },
    get version() {
      return version;
    },
    encodeChat,
    encode: async (text, options) => tokenizer.encode(text, options),
    parseReply: async (tokens, chat, options) => tokenizer.parseReply(tokens, chat, options),

    async sample({ prompt, chat, constraint, topLogprobs, signal, onToken, ...request }) {
      const { temperature = 1, topP = 1, topK = 0, ...rest } = parseOptions("sample()", samplingSchema, request);
      checkSequence("The request", prompt, [], 1, limits);
      const maxTokens = Math.min(rest.maxTokens ?? contextLength, contextLength - prompt.length);
      const seed = rest.seed ?? deriveSeed(parts.seed, "unseeded", unseeded++);
      const stop = request.stop?.filter(Boolean) ?? [];
      const reasoning = chat && tokenizer.reasoningAfter(chat);
      const settings = { temperature, topP, topK, maxTokens, seed, stop, reasoning, endTokens: tokenizer.endTokens };
      const pieceOf = tokenizer.piecer();
      const report = onToken && ((token: number) => onToken(token, pieceOf(token)));
      const grammar = grammarOf({ chat, constraint });
      const images = filesIn([prompt]);
      const reply = await engine.sample({ prompt, images, grammar, topLogprobs, ...settings }, signal, report);
      return withText(reply, settings, tokenizer);
    },

    async allowed(chat, tokens) {
      const grammar = grammarOf({ chat });
      const matcher = grammar === undefined ? undefined : await startMatcher(grammar);
      return matcher?.follow(tokens).finally(matcher.close);
    },

    logprobs: (rows, { weights = "learner", signal } = {}) =>
      inTurn(async () => {
        const scores = new Array<Scores>(rows.length);
        for (const { indices, ...batch } of batchesOf(rows)) {
          const own = await engine.score({ ...batch, weights }, signal);
          for (const [i, index] of indices.entries()) scores[index] = own[i] as Scores;
        }
        return scores;
      }),

    forwardBackward: (rows, loss, { entropy = false, signal } = {}) =>
      inTurn(async () => {
        const total = { loss: 0, metrics: {} as Metrics };
        function derive(index: number, scores: Scores) {
          const row = rows[index] as (typeof rows)[number];
          const result = loss(scores, row);
          total.loss += result.value;
          for (const [name, value] of Object.entries(result.metrics ?? {})) {
            total.metrics[name] = (total.metrics[name] ?? 0) + value;
          }
          return derivativesOf(result, row, entropy);
        }

        let complete = false;
        try {
          for (const { indices, ...batch } of batchesOf(rows)) {
            const deriveAll = (scores: Scores[]) => indices.map((index, i) => derive(index, scores[i] as Scores));
            await engine.learn({ ...batch, entropy }, deriveAll, signal);
          }
          complete = true;
        } finally {
          await engine.settle(complete);
        }
        return total;
      }),

    optimStep: (options = {}) => inTurn(() => engine.optimStep(parseOptions("optimStep()", optimSchema, options))),
    publish: () =>
      inTurn(async () => {
        version = await engine.publish();
        nextVersion();
        return { version };
      }),
    restart: () => inTurn(() => engine.restart()),
    save: (dir) => inTurn(() => engine.save(resolve(dir))),
    load: (dir) =>
      inTurn(async () => {
        version = await engine.load(resolve(dir));
      }),
    export: (dir, { merged = false } = {}) =>
      inTurn(async () => {
        await engine.export(resolve(dir), merged);
        // Whatever serves the export must write the prompts that it was trained on.
        if (tokenizer.chatTemplate) await writeFile(join(dir, "chat_template.jinja"), tokenizer.chatTemplate);
      }),
    close: () => engine.close(),
  };
}

interface Limits {
  vocabulary: number;
  contextLength: number;
}

const invalid = (message: string) => new AglError("AGL_INVALID_INPUT", message);

/** `following` is how many tokens must fit after the sequence. */
function checkSequence(
  what: string,
  prompt: Tokens,
  response: Tokens,
  following: number,
  { vocabulary, contextLength }: Limits,
): void {
  if (prompt.length === 0) throw invalid(`${what} has an empty prompt. Give it at least one token.`);
  const length = prompt.length + response.length;
  if (length + following > contextLength) {
    const problem = `${what} has ${length} tokens, and the context holds ${contextLength}, reply included.`;
    throw new AglError("AGL_CONTEXT_LENGTH", `${problem} Shorten it, or use a longer \`contextLength\`.`);
  }
  for (const tokens of [prompt, response]) {
    for (const token of tokens) {
      if (Number.isInteger(token) && token >= 0 && (token < vocabulary || isImageId(token))) continue;
      throw invalid(
        `${what} holds ${token}, but token ids run from 0 to ${vocabulary - 1}. Encode it with this policy.`,
      );
    }
  }
}

/** The part of a row that the engine needs. The rest may not even be able to cross threads. */
function plainRow({ prompt, response, mask, allowed, temperature = 1 }: Row, index: number, limits: Limits): Row {
  const what = `Row ${index}`;
  checkSequence(what, prompt, response, 0, limits);
  for (const [name, list] of Object.entries({ "a mask": mask, "`allowed`": allowed })) {
    if (!list || list.length === response.length) continue;
    throw invalid(`${what} has ${name} of ${list.length} for a response of ${response.length}. Make them as long.`);
  }
  if (response.some((token, i) => isImageId(token) && (mask?.[i] ?? 1))) {
    throw invalid(`${what} has an image in its response, where it cannot be scored. Give its positions a mask of 0.`);
  }
  const stray = response.findIndex((token, i) => allowed?.[i] && !allows(allowed[i], token));
  if (stray >= 0) {
    throw invalid(`${what} has a token at ${stray} that \`allowed\` leaves out. Take both from the same sample.`);
  }
  if (!(temperature >= 0 && Number.isFinite(temperature))) {
    throw invalid(`${what} has the temperature ${temperature}. Give it a number from 0 up.`);
  }
  return { prompt, response, mask: mask && Array.from(mask), allowed, temperature };
}

function derivativesOf(result: ReturnType<Loss>, { response }: Row, entropy: boolean): Derivatives {
  const checked = (name: string, values?: ArrayLike<number>) => {
    if (values?.length === response.length) return Float32Array.from(values);
    throw invalid(
      `The loss gave ${values?.length ?? "no"} ${name} for ${response.length} tokens. Return one for each.`,
    );
  };
  if (result.dEntropy && !entropy) {
    throw invalid("The loss gave dEntropy, but entropy was not computed. Pass `{ entropy: true }` to forwardBackward.");
  }
  return {
    dLogprobs: checked("dLogprobs", result.dLogprobs),
    dEntropy: result.dEntropy && checked("dEntropy", result.dEntropy),
  };
}

/** A function that runs each piece of work once all that it was given earlier has settled. */
export const takingTurns = (): (<T>(work: () => Promise<T>) => Promise<T>) => pLimit(1);
