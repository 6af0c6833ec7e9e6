// The routes and fields are those of vLLM 0.35.0, in vllm/entrypoints.
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Lora } from "@agl/policy-core";
import { cancelled } from "@agl/policy-core/internal";
import { AglError, failureOf, hideKey, type Tokens } from "@agl/types";
import { z } from "zod";

const COMPLETIONS = "/v1/completions";
const WAITS_MS = [250, 1000, 2000];

const modelsSchema = z.object({
  data: z.tuple([z.object({ id: z.string(), max_model_len: z.int().min(2) })], z.unknown()),
});
const firstChoice = <Choice extends z.ZodType>(choice: Choice) =>
  z.object({ choices: z.tuple([choice]) }).transform(({ choices }) => choices[0]);
const completionSchema = firstChoice(
  z
    .object({
      token_ids: z.array(z.int().min(0)).min(1),
      logprobs: z.object({ token_logprobs: z.array(z.number()) }),
      finish_reason: z.string(),
    })
    .refine(({ token_ids, logprobs }) => token_ids.length === logprobs.token_logprobs.length),
);
const promptScoresSchema = firstChoice(
  z.object({ prompt_logprobs: z.array(z.record(z.string(), z.object({ logprob: z.number() })).nullable()) }),
);

/** One vLLM server. Its faults have the code that makes a trainer end the run. */
export class VllmClient {
  /** Requests in flight. */
  load = 0;

  constructor(
    readonly url: string,
    private readonly apiKey: string | undefined,
    private readonly timeoutSeconds: number,
  ) {}

  fault(problem: string): AglError {
    return new AglError("AGL_UNAVAILABLE", `The vLLM server at ${this.url} ${problem}`);
  }

  /** The base model, which is listed before any adapter. */
  async describe(signal?: AbortSignal): Promise<{ name: string; contextLength: number }> {
    const remedy = "Start it with `vllm serve`, and check `vllm.urls`.";
    const answer = await this.#send("/v1/models", undefined, remedy, signal);
    const [model] = this.#read(modelsSchema, answer, `does not list its model as vLLM does. ${remedy}`).data;
    return { name: model.id, contextLength: model.max_model_len };
  }

  async complete(request: object, signal?: AbortSignal) {
    const answer = await this.#complete({ ...request, logprobs: 0, return_token_ids: true }, signal);
    const problem = "gives no token ids with their log-probs, and text cannot be trained on. Use vLLM 0.35.";
    return this.#read(completionSchema, answer, problem);
  }

  /** The log-prob of each token after the first. */
  async score(target: object, tokens: Tokens): Promise<number[]> {
    const answer = await this.#complete({ ...target, prompt: tokens, max_tokens: 1, prompt_logprobs: 0 });
    const { prompt_logprobs } = this.#read(promptScoresSchema, answer, "does not score a prompt. Use vLLM 0.35.");
    return tokens.slice(1).map((token, i) => prompt_logprobs[i + 1]?.[token]?.logprob ?? Number.NaN);
  }

  async loadAdapter(name: string, dir: string, { rank, experts }: Lora): Promise<void> {
    const highest = Math.max(rank, ...Object.values(experts?.rank_pattern ?? {}));
    const enable = experts ? "--enable-lora, --enable-mixed-moe-lora-format" : "--enable-lora";
    const flags = `VLLM_ALLOW_RUNTIME_LORA_UPDATING=1, ${enable} and a --max-lora-rank of at least ${highest}`;
    const remedy = `Start it with ${flags}, and set \`vllm.dir\` to a folder that it sees.`;
    const request = { lora_name: name, lora_path: dir, is_3d_lora_weight: experts !== undefined };
    await this.#send("/v1/load_lora_adapter", request, remedy);
  }

  /** An adapter that stays does no harm, so this never fails. */
  async unloadAdapter(name: string): Promise<void> {
    await this.#send("/v1/unload_lora_adapter", { lora_name: name }, "", AbortSignal.timeout(2000)).catch(() => {});
  }

  async loadWeights(dir: string): Promise<void> {
    const remedy = "Start it with VLLM_SERVER_DEV_MODE=1, and set `vllm.dir` to a folder that it sees.";
    await this.#send("/collective_rpc", { method: "reload_weights", kwargs: { weights_path: dir } }, remedy);
  }

  #complete(request: object, signal?: AbortSignal): Promise<string> {
    const remedy = "See its log. `agl train --resume` goes on from the last checkpoint.";
    this.load++;
    return this.#send(COMPLETIONS, request, remedy, signal).finally(() => this.load--);
  }

  #read<T>(schema: z.ZodType<T>, answer: string, problem: string): T {
    try {
      return schema.parse(JSON.parse(answer));
    } catch {
      throw this.fault(problem);
    }
  }

  /** A connection that breaks is tried again, since vLLM closes idle ones after 5 s. */
  async #send(path: string, body: object | undefined, remedy: string, signal?: AbortSignal): Promise<string> {
    const timeout = AbortSignal.timeout(this.timeoutSeconds * 1000);
    for (let tries = 0; ; tries++) {
      try {
        const { status, answer } = await this.#try(path, body, AbortSignal.any(signal ? [signal, timeout] : [timeout]));
        if (status === 200) return answer;
        const said = hideKey(answer, this.apiKey).slice(0, 500);
        // Such as a temperature over 2. The server is sound, so this fails one call and not the run.
        if (status === 400 && path === COMPLETIONS) {
          throw new AglError("AGL_INVALID_INPUT", `vLLM refused the request (${said}). Change what it names.`);
        }
        throw this.fault(
          `answered ${path} with ${status} (${said}). ${status === 401 ? "Set `vllm.apiKey`." : remedy}`,
        );
      } catch (error) {
        if (signal?.aborted) throw cancelled(signal);
        if (AglError.is(error)) throw error;
        if (timeout.aborted) throw this.fault(`gave no answer for ${this.timeoutSeconds} s (\`timeoutSeconds\`).`);
        if (tries === WAITS_MS.length) throw this.fault(`cannot be reached (${failureOf(error).message}). ${remedy}`);
        await sleep(WAITS_MS[tries]);
      }
    }
  }

  /** Not `fetch`, which gives up on a reply that takes 300 s. */
  async #try(path: string, body: object | undefined, signal: AbortSignal) {
    const headers = {
      "content-type": "application/json",
      ...(this.apiKey && { authorization: `Bearer ${this.apiKey}` }),
    };
    const { request } = this.url.startsWith("https:") ? https : http;
    const sent = request(this.url + path, { method: body ? "POST" : "GET", headers, signal }).on("error", () => {});
    const [response] = (await once(sent.end(JSON.stringify(body)), "response")) as [IncomingMessage];
    return { status: response.statusCode, answer: await text(response) };
  }
}
