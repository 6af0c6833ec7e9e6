import { AglError, type Chat, type ChatMessage, type Logger, parseOptions } from "@agl/types";
import { parseJson, parseOrRefuse, toOpenAi } from "@agl/utils";
import { hostedModelSchema, postToModel } from "@agl/utils/hosted";
import { extendKeyWithIds } from "@agl/utils/internal";
import { z } from "zod";
import { assistantMessageSchema } from "../apis/chat-schema.js";
import { perSession, recent, type Visit } from "../sessions.js";
import { type Answer, isChat, type Model, type Query } from "./model.js";

/** A model behind someone else's OpenAI-compatible API. */
export type HostedModel = z.input<typeof hostedModelSchema>;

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
  const { model, ...server } = parseOptions("The hosted model", hostedModelSchema, options);
  return forwardingModel(model, async (route, request, { signal }) => {
    const { status, text, problem, mayPass } = await postToModel(server, route, request, { signal, log });
    if (!problem) return parseJson(text);
    if (status === 401 || status === 403) throw new AglError("AGL_UNAUTHORIZED", problem);
    if (status === 404) throw new AglError("AGL_NOT_FOUND", problem);
    throw mayPass ? new AglError("AGL_UPSTREAM", problem) : badRequest(text, problem);
  });
}

/** For a server that said `text` of a request that it will never accept. */
export function badRequest(text: string, problem: string): AglError {
  const overflowed = /context[ _](length|window|size)|prompt is too long/i.test(text);
  return new AglError(overflowed ? "AGL_CONTEXT_LENGTH" : "AGL_INVALID_INPUT", problem);
}

/** A model that is asked through OpenAI's API. `post` resolves to the answer's JSON. */
export function forwardingModel(
  model: string,
  post: (route: string, request: object, visit: Visit) => Promise<unknown>,
): Model {
  // Providers want their own fields back with a reply, as Gemini does its thought signatures, and refuse each other's.
  // The other APIs have no place for them, so each reply is kept as the provider wrote it.
  const repliesTo = perSession(recent<object>);
  return {
    name: model,
    async prepare(query, visit) {
      // Some providers reject these two, so they are sent only when the agent's own request has them.
      const { seed: _seed, topK: _topK, ...sampling } = query.sampling;
      const route = isChat(query.input) ? "/chat/completions" : "/completions";
      const replies = repliesTo(visit);
      // A served model's users share a session, so there a reply is known only after the conversation that it ended.
      const keyAfter = (key: string, message: ChatMessage) => extendKeyWithIds(visit.rollout ? "" : key, message);
      const keys = new Map<ChatMessage, string>();
      let key = "";
      for (const message of isChat(query.input) ? query.input.messages : []) {
        key = keyAfter(key, message);
        keys.set(message, key);
      }
      const restore = (message: ChatMessage) =>
        replies.get(keys.get(message) ?? "") ?? toOpenAi({ ...message, reasoning_content: undefined });
      async function run() {
        const { message, ...answer } = readAnswer(await post(route, { ...writeRequest(query, restore), model }, visit));
        if (message) replies.set(keyAfter(key, answer.reply), message);
        return answer;
      }
      return { prompt: null, sampling, run };
    },
  };
}

const NO_TOOLS = { tools: undefined, tool_choice: undefined, parallel_tool_calls: undefined };

type Restore = (message: ChatMessage) => object;

function writeRequest(query: Query, restore: Restore): object {
  const { input, original, sampling, stop, native = {} } = query;
  const { stream: _stream, stream_options: _options, max_tokens, max_completion_tokens: _limit, ...others } = native;
  // OpenAI's newer models know only the longer name and some servers only the shorter, so the agent's choice stands.
  const limit = max_tokens != null || !isChat(input) ? "max_tokens" : "max_completion_tokens";
  const chat = isChat(input) ? input : undefined;
  const isAsSent = native.messages && !original;
  return {
    ...others,
    ...(chat ? !isAsSent && writeChat(chat, others, restore) : { prompt: input }),
    // OpenAI refuses these where there is no tool to call.
    ...(chat?.tools ? { parallel_tool_calls: chat.parallelToolCalls } : NO_TOOLS),
    temperature: sampling.temperature,
    top_p: sampling.topP,
    [limit]: sampling.maxTokens,
    stop,
  };
}

function writeChat(chat: Chat, native: Record<string, unknown>, restore: Restore): object {
  const { messages, tools, toolChoice, responseSchema } = chat;
  const format = responseSchema && { type: "json_schema", json_schema: { name: "response", schema: responseSchema } };
  return {
    messages: withToolImagesApart(messages).map(restore),
    tools,
    tool_choice: toolChoice,
    response_format: native.response_format ?? (native.structured_outputs ? undefined : format),
  };
}

/** Chat completions take only text from a tool. Its images follow as the user's, once every call has its result. */
function withToolImagesApart(messages: ChatMessage[]): ChatMessage[] {
  const waiting: ChatMessage[] = [];
  return messages.flatMap((message, index) => {
    if (message.role !== "tool") return message;
    const { images, ...result } = message;
    if (images) {
      const content = `The result of ${result.tool_call_id ?? "the tool"} showed:`;
      waiting.push({ role: "user", content, images: images.map((image) => ({ ...image, at: content.length })) });
    }
    return [result, ...(messages[index + 1]?.role === "tool" ? [] : waiting.splice(0))];
  });
}

/** The reasons, in OpenAI's, Mistral's, DeepSeek's and vLLM's words, for which a reply is not whole. */
const UNFINISHED = new Map<unknown, Answer["finish"] | "failed">([
  ["length", "length"],
  ["model_length", "length"],
  ["content_filter", "filtered"],
  ["error", "failed"],
  ["abort", "failed"],
  ["insufficient_system_resource", "failed"],
]);

function readAnswer(body: unknown): Answer & { message?: object } {
  const { choices, usage } = parseOrRefuse(completionSchema, body, (problem, path) => {
    const remedy = "Check that `baseURL` is that of an OpenAI-compatible API; most end in /v1.";
    const fault = path.length > 2 ? `cannot be read: ${problem}.` : `is not a completion. ${remedy}`;
    return new AglError("AGL_UPSTREAM", `The hosted model's answer ${fault}`);
  });
  const [{ message, text = "", finish_reason: reason }] = choices;
  const finish = UNFINISHED.get(reason) ?? "end";
  if (finish === "failed") {
    throw new AglError("AGL_UPSTREAM", `The hosted model broke off its reply (${reason}). Try again later.`);
  }
  const native = body as { choices: [{ message?: object }] };
  return {
    reply: message ?? { role: "assistant", content: text },
    finish,
    prompt: null,
    sample: null,
    usage: usage && { promptTokens: usage.prompt_tokens, completionTokens: usage.completion_tokens },
    native,
    message: native.choices[0].message,
  };
}
