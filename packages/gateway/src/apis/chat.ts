import type { ChatMessage, Sample } from "@agl/types";
import { z } from "zod";
import { type Api, commonQuery, maxTokensSchema, parseRequest, type Served, unset } from "./api.js";
import { chatFields, readChat } from "./chat-schema.js";
import { chunkEvents, completionFields, finishReason, spellToken, usageOf } from "./completion-parts.js";

const requestSchema = z.object({
  ...completionFields,
  ...chatFields,
  max_completion_tokens: maxTokensSchema,
  parallel_tool_calls: unset(z.boolean()),
  logprobs: unset(z.boolean()),
  functions: unset(z.never("this is the old form of `tools`, which the gateway needs in its place")),
});

/** OpenAI's chat completions. */
export const chatApi: Api = {
  idPrefix: "chatcmpl-",
  read(body) {
    const request = parseRequest(requestSchema, body);
    const query = {
      ...commonQuery(request, request.max_completion_tokens ?? request.max_tokens),
      input: readChat(request),
      stop: request.stop,
      parallelToolCalls: request.parallel_tool_calls,
      native: body,
    };
    return { query, write: (answer) => write(answer, request) };
  },
};

function write(answer: Served, request: z.output<typeof requestSchema>) {
  const { id, model, created, reply, prompt, sample } = answer;
  const usage = usageOf(answer);
  const promptIds = request.return_token_ids && { prompt_token_ids: prompt };
  const ending = {
    index: 0,
    finish_reason: finishReason(answer),
    logprobs: request.logprobs && sample ? logprobsOf(sample) : null,
    ...(request.return_token_ids && { token_ids: sample?.tokens }),
  };
  const choices = [{ ...ending, message: { ...reply, refusal: null } }];
  return {
    json: { id, object: "chat.completion", created, model, choices, usage, ...promptIds },
    events() {
      const pieces = deltasOf(reply).map((delta) => ({ index: 0, delta, finish_reason: null }));
      const head = { id, object: "chat.completion.chunk", created, model };
      const asked = request.stream_options?.include_usage ? usage : undefined;
      const events = chunkEvents(head, [...pieces, { ...ending, delta: {} }], asked);
      Object.assign(events[0]?.data ?? {}, promptIds);
      return events;
    },
  };
}

function deltasOf({ role, content, reasoning_content, tool_calls: calls = [] }: ChatMessage): object[] {
  return [
    { role, content: content === null ? null : "" },
    ...(reasoning_content ? [{ reasoning_content }] : []),
    ...(content ? [{ content }] : []),
    ...calls.flatMap(({ id, type, function: call }, index) => [
      { tool_calls: [{ index, id, type, function: { name: call.name, arguments: "" } }] },
      { tool_calls: [{ index, function: { arguments: call.arguments } }] },
    ]),
  ];
}

function logprobsOf({ tokens, logprobs }: Sample): object {
  const content = tokens.map((id, i) => ({
    token: spellToken(id),
    logprob: logprobs[i],
    bytes: null,
    top_logprobs: [],
  }));
  return { content, refusal: null };
}
