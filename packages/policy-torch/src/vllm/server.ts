import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { createMatchers } from "@agl/grammar";
import type { ReplyRequest } from "@agl/policy-core";
import { finishTest } from "@agl/policy-core/internal";
import type { ChatTokenizer } from "@agl/tokenizer";
import type { Row, TokenSet, Tokens } from "@agl/types";
import { leastBusy, replyOf, type Server } from "../engine.js";
import type { Learner } from "../learner.js";
import type { VllmClient } from "./client.js";
import { agrees, checkWeights, PROBE_TEXT, type Probe } from "./probe.js";

/** vLLM's default limit. It samples past the others, and the reply is cut here. */
const MAX_STOP_STRINGS = 4;

/** Its release of xgrammar may allow a token that ours does not. Such a reply is sampled again, this often in all. */
const MAX_TRIES = 4;

export interface Vllm {
  client: VllmClient;
  /** Of its base model. */
  name: string;
}

interface Parts {
  servers: Vllm[];
  /** A folder that the first worker and the servers all see. */
  dir: string;
  learner: Learner;
  tokenizer: ChatTokenizer;
  precision: "float32" | "bfloat16";
  contextLength: number;
}

/** Samples through vLLM, by token ids. It resolves once every server has been seen to hold the learner's weights. */
export async function vllmServer({
  servers,
  dir,
  learner,
  tokenizer,
  precision,
  contextLength,
}: Parts): Promise<Server> {
  const probeTokens = tokenizer.encode(PROBE_TEXT).slice(0, contextLength - 1);
  const probes = new Map<VllmClient, Probe>();
  /** Names the published weights: their folder, their adapter, and their part of the prefix cache. */
  let edition: string | undefined;

  const target = ({ name }: Vllm) => ({ model: learner.lora ? edition : name, cache_salt: edition });
  const score = async (row: Row, signal?: AbortSignal) =>
    Array.from((await learner.verbs.score({ rows: [row], weights: "published" }, signal))[0]?.logprobs ?? []);

  async function retire(old: string | undefined): Promise<void> {
    if (old === undefined) return;
    if (learner.lora) await Promise.all(servers.map(({ client }) => client.unloadAdapter(old)));
    await rm(join(dir, old), { recursive: true, force: true });
  }

  async function update(): Promise<void> {
    const [old, name] = [edition, `agl-${randomUUID()}`];
    const folder = join(dir, name);
    edition = name;
    await retire(old);
    await (learner.lora ? learner.writeWeights(folder) : learner.writeModel(folder, precision));
    const expected = await score({ prompt: probeTokens.slice(0, 1), response: probeTokens.slice(1) });
    await Promise.all(
      servers.map(async (server) => {
        const { client } = server;
        await (learner.lora ? client.loadAdapter(name, folder, learner.lora) : client.loadWeights(folder));
        const probe = { learner: expected, server: await client.score(target(server), probeTokens) };
        probes.set(client, checkWeights(client, probe, probes.get(client)));
      }),
    );
  }

  function complete(server: Vllm, request: ReplyRequest, signal?: AbortSignal) {
    const { prompt, temperature, topP, topK, maxTokens, seed, stop, endTokens, grammar, reasoning = "none" } = request;
    const sampling = { temperature, top_p: topP, top_k: topK, max_tokens: maxTokens, seed: seed >>> 0 };
    // What is not sent would come from the model's generation_config.json.
    const plain = { min_p: 0, repetition_penalty: 1, presence_penalty: 0, frequency_penalty: 0, watermarking: false };
    // vLLM would stop inside the reasoning too, so such a reply runs on and is cut here.
    const endings = { stop: reasoning === "none" ? stop.slice(0, MAX_STOP_STRINGS) : [], stop_token_ids: endTokens };
    const spelling = { skip_special_tokens: false, spaces_between_special_tokens: false };
    const structured = grammar && { structured_outputs: { grammar } };
    return server.client.complete(
      { ...target(server), prompt, ...sampling, ...plain, ...endings, ...spelling, ...structured },
      signal,
    );
  }

  /** Heat flattens the distribution, so log-probs taken before temperature stand out. */
  async function checkLogprobs(server: Vllm): Promise<void> {
    const [prompt, temperature] = [probeTokens.slice(0, 1), 2];
    const settings = { topP: 1, topK: 0, maxTokens: Math.min(32, contextLength - 1), seed: 0, stop: [], endTokens: [] };
    const { token_ids: response, logprobs } = await complete(server, { prompt, temperature, ...settings });
    if (agrees({ learner: await score({ prompt, response, temperature }), server: logprobs.token_logprobs })) return;
    throw server.client.fault(
      "reports log-probs before temperature. Start it with --logprobs-mode processed_logprobs.",
    );
  }

  // vLLM lets forced text be spelled in any way.
  const startMatcher = createMatchers(() => ({ ...tokenizer, encode: undefined }));
  /** What the grammar allowed at each token, or undefined if the reply left it. */
  async function follow(grammar: string | undefined, tokens: Tokens): Promise<TokenSet[] | undefined> {
    const sets: TokenSet[] = [];
    if (grammar === undefined) return sets;
    const matcher = await startMatcher(grammar);
    try {
      for (const token of tokens) {
        sets.push(await matcher.allowed());
        if (!matcher.accept(token)) return undefined;
      }
      return sets;
    } finally {
      matcher.close();
    }
  }

  async function sampleOnce(server: Vllm, request: ReplyRequest, signal?: AbortSignal) {
    const { prompt, temperature, topP, topK, topLogprobs, grammar } = request;
    const answer = await complete(server, request, signal);
    const finishOf = finishTest(request, tokenizer.decode);
    const tokens: number[] = [];
    for (const token of answer.token_ids) if (tokens.push(token) && finishOf(tokens)) break;
    const finish = finishOf(tokens) ?? (answer.finish_reason === "stop" ? "stop" : undefined);
    if (!finish) throw server.client.fault(`broke off a reply (${answer.finish_reason}). Let this run alone use it.`);
    const grammatical = await follow(grammar, tokens);
    if (!grammatical) return undefined;

    const allowed = grammar === undefined ? undefined : grammatical;
    // vLLM does not say which tokens top-p and top-k left, so the learner finds them, in one more forward pass.
    if ((temperature > 0 && (topP < 1 || topK > 0)) || topLogprobs !== undefined) {
      const steps = await learner.retrace({ prompt, response: tokens, allowed, temperature }, request);
      return { ...replyOf(steps, grammatical, request), finish };
    }
    return { tokens, logprobs: answer.logprobs.token_logprobs.slice(0, tokens.length), allowed, finish };
  }

  const close = () => retire(edition);
  try {
    await update();
    await Promise.all(servers.map(checkLogprobs));
  } catch (error) {
    await close();
    throw error;
  }

  return {
    update,
    close,
    async sample(request, signal, onToken) {
      const server = leastBusy(servers, ({ client }) => client.load);
      // A grammar that cannot be read is refused in our words, and before vLLM sees it.
      await follow(request.grammar, []);
      for (let tries = 0; tries < MAX_TRIES; tries++) {
        const reply = await sampleOnce(server, { ...request, seed: request.seed + tries }, signal);
        if (!reply) continue;
        for (const token of reply.tokens) onToken?.(token);
        return reply;
      }
      throw server.client.fault(
        "does not keep to a reply's grammar. Start it with no reasoning parser, and with xgrammar.",
      );
    },
  };
}
