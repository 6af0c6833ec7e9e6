// A GGUF export that llama.cpp's server runs, as a policy that only samples. That server's own chat API shows the model
// no JSON schema, calls no tool in a request that has one, and leaves a call free until its opening mark is whole. A
// model that learned under a grammar may never write that mark by itself. So AGL sends token ids and its own grammar.
import { createMatchers, type Matcher } from "@agl/grammar";
import { type ChatTokenizer, loadTokenizer } from "@agl/tokenizer";
import {
  AglError,
  definePlugin,
  failureOf,
  hideKey,
  type OpenOptions,
  type Policy,
  type PolicyPlugin,
} from "@agl/types";
import { parseJson } from "@agl/utils";
import { hostedModelSchema } from "@agl/utils/hosted";
import { z } from "zod";
import { cancelled, type Engine, finishTest, type Reply, type ReplyRequest } from "./engine.js";
import { commonOptions } from "./options.js";
import { createPolicy } from "./policy.js";

const optionsSchema = z.strictObject({
  /** The export's folder. */
  model: commonOptions.model,
  url: hostedModelSchema.shape.baseURL,
  apiKey: hostedModelSchema.shape.apiKey,
  constrain: commonOptions.constrain,
});
type Options = z.output<typeof optionsSchema>;

const propsSchema = z.object({
  model_path: z.string(),
  chat_template: z.string(),
  default_generation_settings: z.object({ n_ctx: z.int() }),
});

const scoredSchema = z.object({ id: z.int(), logprob: z.number() });
/** Its log-probs are the model's own, before the grammar and the temperature. */
const sampledSchema = scoredSchema.extend({ top_logprobs: z.array(scoredSchema) });
type Sampled = z.output<typeof sampledSchema>;

/** One token's. A token that ends within a character has none: the next event has its text, but not its id. */
const eventSchema = z.object({
  /** Empty for a special token. */
  content: z.string(),
  tokens_predicted: z.int(),
  completion_probabilities: z.array(sampledSchema).default([]),
  /** Only in the last event, which has no token. */
  stop_type: z.string().optional(),
});

export function llamaServerPolicy(options: Options): PolicyPlugin {
  return definePlugin("llama-server", optionsSchema, options, (checked) => ({
    open: (context) => open(checked, context),
  }));
}

async function open(options: Options, { seed, log, signal }: OpenOptions): Promise<Policy> {
  const { model, url, constrain } = options;
  const tokenizer = await loadTokenizer(model);
  const props = await request(options, "/props", signal)
    .then(async (response) => read(propsSchema, await response.text()))
    .catch((error) => Promise.reject(failure(options, error, signal)));
  // An export's template has its id in a comment.
  if (props.chat_template.trim() !== tokenizer.chatTemplate?.trim()) {
    const problem = `The llama-server at ${url} runs ${props.model_path}, which is not the export in ${model}.`;
    throw new AglError("AGL_CONFLICT", `${problem} Start it with the model.gguf in that folder.`);
  }
  log.info(`The llama-server at ${url} runs ${props.model_path}.`);
  return createPolicy({
    engine: engineOf(options, tokenizer),
    tokenizer,
    info: { model, contextLength: props.default_generation_settings.n_ctx, learningRate: 0 },
    vocabulary: tokenizer.tokenBytes().length,
    seed,
    constrain,
  });
}

function engineOf(options: Options, tokenizer: ChatTokenizer): Engine {
  const startMatcher = createMatchers(() => ({ tokenBytes: tokenizer.tokenBytes, endTokens: tokenizer.endTokens }));
  const refuse = (): never => {
    throw new AglError("AGL_UNSUPPORTED", "A GGUF export can only be served. Give --run the run that it came from.");
  };
  return {
    async sample(asked, signal, onToken) {
      const { prompt, grammar, temperature, topP, topK, maxTokens, seed, topLogprobs } = asked;
      const body = {
        ...{ prompt, grammar, temperature, top_k: topK, top_p: topP, n_probs: topLogprobs || 1, stream: true },
        // Naming the samplers turns off every other that the server was started with.
        samplers: ["temperature", "top_k", "top_p"],
        // It takes 2³² − 1 for no seed.
        seed: seed % (2 ** 32 - 1),
        // It fails on a reply that ends within a character, so it may finish one, and the reply is cut here.
        n_predict: maxTokens + 3,
      };
      const matcher = grammar === undefined ? undefined : await startMatcher(grammar);
      try {
        const response = await request(options, "/completion", signal, body);
        return await readReply(tokensIn(response, tokenizer), asked, tokenizer, matcher, onToken);
      } catch (error) {
        throw failure(options, error, signal);
      } finally {
        matcher?.close();
      }
    },
    ...{ batches: refuse, score: refuse, learn: refuse, settle: refuse, optimStep: refuse, restart: refuse },
    ...{ publish: refuse, save: refuse, load: refuse, export: refuse },
    close: async () => {},
  };
}

async function readReply(
  sampled: AsyncIterable<Sampled>,
  asked: ReplyRequest,
  { decode }: ChatTokenizer,
  matcher: Matcher | undefined,
  onToken?: (token: number) => void,
): Promise<Reply> {
  const isFinished = finishTest(asked, decode);
  const [tokens, logprobs, likeliest]: [number[], number[], Required<Reply>["likeliest"]] = [[], [], []];
  let finish: Reply["finish"] | undefined;
  for await (const { id, logprob, top_logprobs: top } of sampled) {
    // The server samples freely when it cannot read a grammar, and says so only in its log.
    if (matcher && !matcher.accept(id)) {
      const remedy = "It takes no count of 2,000 or more in a schema or pattern, and no _ in the name of a rule.";
      throw new AglError("AGL_UNSUPPORTED", `llama-server did not keep to this reply's grammar. ${remedy}`);
    }
    tokens.push(id);
    logprobs.push(logprob);
    likeliest.push(top.map((other) => [other.id, other.logprob]));
    onToken?.(id);
    finish = isFinished(tokens);
    if (finish) break;
  }
  return { tokens, logprobs, finish: finish ?? "length", version: 0, ...(asked.topLogprobs && { likeliest }) };
}

async function* tokensIn(response: Response, { encode, endTokens }: ChatTokenizer): AsyncGenerator<Sampled> {
  let count = 0;
  // The server ends a reply at more special tokens than AGL does, which shows only in the event after one.
  let special: Sampled | undefined;
  for await (const data of eventsIn(response)) {
    const { content, tokens_predicted, completion_probabilities: scored, stop_type } = read(eventSchema, data);
    const isOtherEnd = special && stop_type === "eos" && !endTokens.includes(special.id);
    if (special) yield isOtherEnd ? { ...special, id: endTokens[0] as number } : special;
    if (stop_type) return;
    special = undefined;
    if (tokens_predicted > count + 1) {
      // Their log-probs are not known, which an API shows as null.
      yield* encode(content, { specialTokens: false }).map((id) => ({ id, logprob: Number.NaN, top_logprobs: [] }));
    } else if (content) yield* scored;
    else [special] = scored;
    count = tokens_predicted;
  }
  throw new Error("it broke off a reply");
}

async function* eventsIn({ body }: Response): AsyncGenerator<string> {
  let rest = "";
  for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const lines = (rest + text).split("\n");
    rest = lines.pop() as string;
    yield* lines.filter((line) => line.startsWith("data: ")).map((line) => line.slice("data: ".length));
  }
}

async function request({ url, apiKey }: Options, route: string, signal?: AbortSignal, body?: object) {
  const response = await fetch(url.replace(/(\/v1)?\/*$/, route), {
    ...(body && { method: "POST", body: JSON.stringify(body) }),
    headers: { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
    signal,
  });
  if (response.ok) return response;
  const said = complaintIn(await response.text());
  if (response.status !== 401) throw new Error(`it answered ${response.status}: ${said}`);
  throw new AglError("AGL_UNAUTHORIZED", `The llama-server at ${url} wants its key. Put that in AGL_LLM_API_KEY.`);
}

function read<T>(schema: z.ZodType<T>, text: string): T {
  const { data } = schema.safeParse(parseJson(text));
  if (data === undefined) throw new Error(`it sent ${complaintIn(text)}`);
  return data;
}

const errorSchema = z.object({ error: z.object({ message: z.string() }) });
const complaintIn = (text: string) =>
  (errorSchema.safeParse(parseJson(text)).data?.error.message ?? text).slice(0, 200);

function failure({ url, apiKey }: Options, error: unknown, signal?: AbortSignal): AglError {
  if (signal?.aborted) return cancelled(signal);
  if (AglError.is(error)) return error;
  const reason = hideKey(failureOf((error as Error).cause ?? error).message, apiKey);
  const remedy = "Check that it runs there and has loaded its model, and look at its log.";
  return new AglError("AGL_UNAVAILABLE", `The llama-server at ${url} failed (${reason}). ${remedy}`, { cause: error });
}
