import { AglError, type Chat, type ChatMessage, isObject, type Sample, type Sampler } from "@agl/types";
import { deriveSeed } from "@agl/utils";
import { sizeOfImages } from "../apis/content.js";
import { perSession, type Visit } from "../sessions.js";
import { createHistory, type Prompt, promptOf } from "./history.js";
import { isChat, type Model, type Query } from "./model.js";
import { follow } from "./progress.js";

const DEFAULT_MAX_TOKENS = 1024;
/** No real text averages this many characters a token. */
const MAX_TOKEN_LENGTH = 32;

/** A model whose token ids the gateway sees, and which can therefore be trained. */
export function sampledModel(sampler: Sampler): Model {
  const { model: name, contextLength } = sampler.info;
  const historyOf = perSession(() => createHistory(sampler));
  const timesAsked = perSession(() => new Map<string, number>());

  async function encode(input: Query["input"], visit: Visit): Promise<Prompt> {
    checkEncodable(input, sampler);
    if (isChat(input)) return historyOf(visit).encode(input);
    return promptOf(typeof input === "string" ? await sampler.encode(input) : input);
  }

  /** Counting repeats of a prompt, and not all calls, makes the seed the same in whatever order parallel calls arrive. */
  function seedFor({ agent, sampling }: Query, digest: string, visit: Visit): number | undefined {
    const seed = visit.rollout?.sampling.seed;
    if (seed === undefined) return sampling.seed;
    const key = `${agent}:${digest}`;
    const repeats = timesAsked(visit).get(key) ?? 0;
    timesAsked(visit).set(key, repeats + 1);
    return deriveSeed(seed, key, repeats);
  }

  async function parse(sample: Sample, chat: Chat): Promise<ChatMessage> {
    // The sampled tokens run past the start of a stop string, which the reply must not show.
    const shown = sample.finish === "stop" ? await sampler.encode(sample.text) : sample.tokens;
    return sampler.parseReply(shown, chat);
  }

  return {
    name,
    sampler,
    async prepare(query, visit) {
      const { input, stop, constraint, topLogprobs } = query;
      const { tokens: prompt, digest, remember } = await encode(input, visit);
      // The agent will send back its own conversation, so the reply is remembered as part of that one too.
      const original = query.original ? await encode(query.original, visit) : undefined;
      const room = contextLength - prompt.length;
      const sampling = {
        temperature: 1,
        ...query.sampling,
        maxTokens: Math.max(1, Math.min(query.sampling.maxTokens ?? DEFAULT_MAX_TOKENS, room)),
        seed: seedFor(query, digest, visit),
      };

      async function run() {
        if (room < 1) throw overflow(`${prompt.length} tokens`, sampler);
        if (prompt.length === 0) throw new AglError("AGL_INVALID_INPUT", "The prompt is empty. Send some text.");
        // Log-probs come with a reply's last event anyway, and a sampler that lacks them must be refused before its first.
        const progress = query.onProgress && !topLogprobs ? follow(sampler, query, prompt) : undefined;
        const sample = await sampler.sample({
          ...sampling,
          prompt,
          stop,
          constraint,
          topLogprobs,
          chat: isChat(input) ? input : undefined,
          signal: visit.signal,
          onToken: progress?.onToken,
        });
        await progress?.done();
        if (topLogprobs && !sample.topLogprobs) throw noAlternatives(name);
        const reply: ChatMessage = isChat(input)
          ? await parse(sample, input)
          : { role: "assistant", content: sample.text };
        if (isChat(input) && input.parallelToolCalls === false && reply.tool_calls?.[1]) reply.tool_calls.length = 1;
        else if (sample.finish === "end" && !visit.signal.aborted) {
          remember?.(reply, sample.tokens);
          original?.remember?.(reply, sample.tokens);
        }
        const usage = { promptTokens: prompt.length, completionTokens: sample.tokens.length };
        return { reply, finish: sample.finish, prompt, sample, usage };
      }

      return { prompt, requestPrompt: original?.tokens, sampling, run };
    },
  };
}

/** Refuses text that is far past the context without tokenising it, which would block every other call for seconds. */
export function checkEncodable(input: Query["input"], sampler: Sampler): void {
  const length = isChat(input) ? lengthOfText(input) - sizeOfImages(input.messages) : input.length;
  const unit = Array.isArray(input) ? "tokens" : "characters";
  if (length > sampler.info.contextLength * MAX_TOKEN_LENGTH) throw overflow(`${length} ${unit}`, sampler);
}

function lengthOfText(value: unknown): number {
  if (typeof value === "string") return value.length;
  let length = 0;
  if (Array.isArray(value)) for (const item of value) length += lengthOfText(item);
  else if (isObject(value)) for (const key in value) length += lengthOfText(value[key]);
  return length;
}

function noAlternatives(model: string): AglError {
  const problem = `The request asks for the likeliest tokens, and the policy that samples ${model} does not list them.`;
  return new AglError("AGL_UNSUPPORTED", `${problem} Leave out \`top_logprobs\`, or a \`logprobs\` above 0.`);
}

/** Agent frameworks look for "maximum context length" and "prompt is too long" to know when to trim their history. */
function overflow(size: string, { info }: Sampler): AglError {
  const problem = `The prompt is too long: it has ${size}, and the maximum context length is ${info.contextLength} tokens`;
  const remedy = "Shorten the prompt, or raise the policy's `contextLength`.";
  return new AglError("AGL_CONTEXT_LENGTH", `${problem}, the reply included. ${remedy}`);
}
