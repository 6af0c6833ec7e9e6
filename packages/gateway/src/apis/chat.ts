import { type ChatMessage, isObject, type Sample } from "@agl/types";
import { z } from "zod";
import { type Api, commonQuery, maxTokensSchema, parseRequest, type Served, unset } from "./api.js";
import { CHAT, chatFields, readChat } from "./chat-schema.js";
import {
  COMPLETION,
  chunkEvents,
  completionFields,
  finishReason,
  nativeParts,
  spellToken,
  topLogprobsSchema,
  usageOf,
} from "./completion-parts.js";
import { any, checkFields, type Fields, only, VERBOSITY } from "./known-fields.js";

const requestSchema = z.object({
  ...completionFields,
  ...chatFields,
  max_completion_tokens: maxTokensSchema,
  logprobs: unset(z.boolean()),
  top_logprobs: topLogprobsSchema,
});

const FIELDS: Fields = {
  ...COMPLETION,
  ...CHAT,
  // A `prediction` only speeds the answer up.
  ...any("max_completion_tokens", "logprobs", "top_logprobs", "prediction"),
  modalities: only(["text"]),
  verbosity: VERBOSITY,
  include_reasoning: only(true),
  echo: only(false),
};

/** OpenAI's chat completions. */
export const chatApi: Api = {
  idPrefix: "chatcmpl-",
  read({ body, asWritten, isHosted }) {
    const request = parseRequest(requestSchema, body);
    if (!isHosted) checkFields(body, { ...FIELDS, add_generation_prompt: only(!request.continue_final_message) });
    const query = {
      ...commonQuery(request, request.max_completion_tokens ?? request.max_tokens),
      input: readChat(request),
      stop: request.stop,
      topLogprobs: request.top_logprobs || undefined,
      native: isHosted ? asWritten() : undefined,
    };
    return { query, write: (answer) => write(answer, request) };
  },
};

function write(answer: Served, request: z.output<typeof requestSchema>) {
  const { id, model, created, reply, prompt, sample } = answer;
  const usage = usageOf(answer);
  const native = nativeParts(answer);
  const { message: hosted, ...choice } = native.choice;
  const message = isObject(hosted) ? hosted : undefined;
  const extras = { ...(request.return_token_ids && { prompt_token_ids: prompt }), ...native.answer };
  const ending = {
    index: 0,
    finish_reason: finishReason(answer),
    logprobs: (request.logprobs || request.top_logprobs) && sample ? logprobsOf(sample) : null,
    ...(request.return_token_ids && { token_ids: sample?.tokens }),
    ...choice,
  };
  const choices = [{ ...ending, message: message ? { content: null, ...message } : { ...reply, refusal: null } }];
  return {
    json: { id, object: "chat.completion", created, model, choices, usage, ...extras },
    events() {
      const pieces = deltasOf(reply, message).map((delta) => ({ index: 0, delta, finish_reason: null }));
      const head = { id, object: "chat.completion.chunk", created, model };
      const asked = request.stream_options?.include_usage ? usage : undefined;
      const events = chunkEvents(head, [...pieces, { ...ending, delta: {} }], asked);
      Object.assign(events[0]?.data ?? {}, extras);
      return events;
    },
  };
}

/** With a hosted model's own message, its other fields go along under their own names. */
function deltasOf(reply: ChatMessage, hosted: Record<string, unknown> | undefined): object[] {
  const { role, tool_calls: calls = [] } = reply;
  const { role: _, content: given, tool_calls: hostedCalls, ...others } = hosted ?? reply;
  const content = given == null ? null : reply.content;
  return [
    { role, content: content === null ? null : "" },
    ...(Object.values(others).some(Boolean) ? [others] : []),
    ...(content ? [{ content }] : []),
    ...calls.flatMap(({ id, type, function: call }, index) => [
      {
        tool_calls: [{ ...Object(hostedCalls)[index], index, id, type, function: { name: call.name, arguments: "" } }],
      },
      { tool_calls: [{ index, function: { arguments: call.arguments } }] },
    ]),
  ];
}

function logprobsOf({ tokens, logprobs, pieces, topLogprobs }: Sample): object {
  const entry = (token: number, logprob?: number, piece?: string) => ({
    token: spellToken(token),
    logprob,
    bytes: piece === undefined ? null : [...Buffer.from(piece)],
  });
  const content = tokens.map((token, i) => ({
    ...entry(token, logprobs[i], pieces?.[i]),
    top_logprobs: topLogprobs?.[i]?.map((top) => entry(top.token, top.logprob, top.piece)) ?? [],
  }));
  return { content, refusal: null };
}
