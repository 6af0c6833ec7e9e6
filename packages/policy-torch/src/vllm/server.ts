import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { finishTest, type ReplyRequest } from "@agl/policy-core";
import type { ChatTokenizer } from "@agl/tokenizer";
import type { Row } from "@agl/types";
import { leastBusy, type Server } from "../engine.js";
import type { Learner } from "../learner.js";
import type { VllmClient } from "./client.js";
import { agrees, checkWeights, PROBE_TEXT, type Probe } from "./probe.js";

/** vLLM's default limit. It samples past the others, and the reply is cut here. */
const MAX_STOP_STRINGS = 4;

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
    const { prompt, temperature, topP, topK, maxTokens, seed, stop, endTokens, reasoning = "none" } = request;
    const sampling = { temperature, top_p: topP, top_k: topK, max_tokens: maxTokens, seed: seed >>> 0 };
    // What is not sent would come from the model's generation_config.json.
    const plain = { min_p: 0, repetition_penalty: 1, presence_penalty: 0, frequency_penalty: 0, watermarking: false };
    // vLLM would stop inside the reasoning too, so such a reply runs on and is cut here.
    const endings = { stop: reasoning === "none" ? stop.slice(0, MAX_STOP_STRINGS) : [], stop_token_ids: endTokens };
    const spelling = { skip_special_tokens: false, spaces_between_special_tokens: false };
    return server.client.complete(
      { ...target(server), prompt, ...sampling, ...plain, ...endings, ...spelling },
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
      const { prompt, temperature, topP, topK } = request;
      const server = leastBusy(servers, ({ client }) => client.load);
      const answer = await complete(server, request, signal);
      const finishOf = finishTest(request, tokenizer.decode);
      const tokens: number[] = [];
      for (const token of answer.token_ids) if (tokens.push(token) && finishOf(tokens)) break;
      const finish = finishOf(tokens) ?? (answer.finish_reason === "stop" ? "stop" : undefined);
      if (!finish) throw server.client.fault(`broke off a reply (${answer.finish_reason}). Let this run alone use it.`);
      for (const token of tokens) onToken?.(token);

      // vLLM renormalises over the tokens that top-p and top-k leave, and a policy reports the whole distribution.
      const isTruncated = temperature > 0 && (topP < 1 || topK > 0);
      const logprobs = isTruncated
        ? await score({ prompt, response: tokens, temperature }, signal)
        : answer.logprobs.token_logprobs.slice(0, tokens.length);
      return { tokens, logprobs, finish };
    },
  };
}
