import { AglError, type Chat, type Logger, parseOptions } from "@agl/types";
import { z } from "zod";
import { assistantMessageSchema } from "../apis/chat-schema.js";
import type { Visit } from "../sessions.js";
import { type Answer, isChat, type Model, type Query } from "./model.js";
import { createUpstream } from "./upstream.js";

const hostedSchema = z.strictObject({
  baseURL: z
    .url({ protocol: /^https?$/, error: "expected an http or https URL", abort: true })
    .refine((url) => !new URL(url).username && !new URL(url).password, "put the credentials in `apiKey`"),
  apiKey: z
    .string()
    .trim()
    .regex(/^[ -~]*$/, "expected one line of ASCII")
    .optional(),
  model: z.string().min(1),
});
/** A model behind someone else's OpenAI-compatible API. */
export type HostedModel = z.input<typeof hostedSchema>;

const choiceSchema = z.object({
  message: assistantMessageSchema.optional(),
  text: z.string().optional(),
  finish_reason: z.string().nullish(),
});
const completionSchema = z.object({
  choices: z.tuple([choiceSchema], z.unknown()),
  usage: z.object({ prompt_tokens: z.number(), completion_tokens: z.number() }).optional().catch(undefined),
});

export function hostedModel(options: HostedModel, log: Logger): Model {
  const { model, ...server } = parseOptions("The hosted model", hostedSchema, options);
  const post = createUpstream(server, log);
  return forwardingModel(model, (route, request, { signal }) => post(route, request, signal));
}

/** A model that is asked through OpenAI's API. `post` resolves to the answer's JSON. */
export function forwardingModel(
  model: string,
  post: (route: string, request: object, visit: Visit) => Promise<unknown>,
): Model {
  return {
    name: model,
    async prepare(query, visit) {
      // Some providers reject these two, so they are sent only when the agent's own request has them.
      const { seed: _seed, topK: _topK, ...sampling } = query.sampling;
      const route = isChat(query.input) ? "/chat/completions" : "/completions";
      const run = async () => readAnswer(await post(route, { ...writeRequest(query), model }, visit));
      return { prompt: null, sampling, run };
    },
  };
}

function writeRequest({ input, sampling, stop, parallelToolCalls, native = {} }: Query): object {
  const { stream: _stream, stream_options: _options, max_tokens, max_completion_tokens: _limit, ...others } = native;
  // OpenAI's newer models know only the longer name and some servers only the shorter, so the agent's choice stands.
  const limit = max_tokens != null || !isChat(input) ? "max_tokens" : "max_completion_tokens";
  return {
    ...others,
    ...(isChat(input) ? writeChat(input, others) : { prompt: input }),
    temperature: sampling.temperature,
    top_p: sampling.topP,
    [limit]: sampling.maxTokens,
    stop,
    parallel_tool_calls: isChat(input) && input.tools ? parallelToolCalls : undefined,
  };
}

function writeChat({ messages, tools, toolChoice, responseSchema }: Chat, native: Record<string, unknown>): object {
  const format = responseSchema && { type: "json_schema", json_schema: { name: "response", schema: responseSchema } };
  // A chat does not keep a tool's `strict`, which only a hosted model can act on.
  const asked = (native.tools ?? []) as { function: { name: string; strict?: boolean } }[];
  const strictness = new Map(asked.map(({ function: { name, strict } }) => [name, strict]));
  return {
    messages,
    tools: tools?.map(({ type, function: f }) => ({ type, function: { ...f, strict: strictness.get(f.name) } })),
    tool_choice: tools && toolChoice,
    response_format: native.response_format ?? format,
  };
}

function readAnswer(body: unknown): Answer {
  const parsed = completionSchema.safeParse(body);
  if (!parsed.success) {
    const remedy = "Check that `baseURL` is that of an OpenAI-compatible API; most end in /v1.";
    throw new AglError("AGL_UPSTREAM", `The hosted model's answer is not a completion. ${remedy}`);
  }
  const { choices, usage } = parsed.data;
  const [{ message, text = "", finish_reason: reason }] = choices;
  return {
    reply: message ?? { role: "assistant", content: text },
    finish: reason === "length" ? "length" : "end",
    prompt: null,
    sample: null,
    usage: usage && { promptTokens: usage.prompt_tokens, completionTokens: usage.completion_tokens },
  };
}
