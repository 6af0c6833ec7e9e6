import { isObject } from "@agl/types";
import { z } from "zod";
import { commonFields, maxTokensSchema, type Served, type ServerEvent, stopSchema, unset } from "./api.js";
import { any, BOOKKEEPING, type Fields, SAMPLING } from "./known-fields.js";

// What chat completions and plain completions have in common.

export const completionFields = {
  ...commonFields,
  max_tokens: maxTokensSchema,
  stop: stopSchema,
  n: unset(z.literal(1, "each call gives one reply, so make a call for each that you need")),
  stream_options: unset(z.object({ include_usage: unset(z.boolean()) })),
  // vLLM's extension.
  return_token_ids: unset(z.boolean()),
};

/** How many alternatives to list beside each sampled token. The limit is OpenAI's and vLLM's. */
export const topLogprobsSchema = unset(z.int().min(0).max(20));

export const COMPLETION: Fields = { ...any(...Object.keys(completionFields)), ...SAMPLING, ...BOOKKEEPING };

/** A hosted model's own fields, which go back to the agent as they came: those of its answer, and of its one choice. */
export function nativeParts({ native = {}, checkpoint }: Served) {
  const { choices, id: _id, object: _object, model: _model, created: _created, usage: _usage, ...answer } = native;
  const { finish_reason: _reason, ...choice } = Array.isArray(choices) && isObject(choices[0]) ? choices[0] : {};
  // OpenAI's name for whatever besides the model's name decides its answers.
  return { answer: { system_fingerprint: checkpoint, ...answer }, choice };
}

export function finishReason({ finish, reply }: Served): string {
  if (finish === "length") return "length";
  if (finish === "filtered") return "content_filter";
  return reply.tool_calls ? "tool_calls" : "stop";
}

export function usageOf({ usage, native }: Served): object | undefined {
  if (!usage) return undefined;
  const { promptTokens: prompt_tokens, completionTokens: completion_tokens } = usage;
  return {
    prompt_tokens,
    completion_tokens,
    total_tokens: prompt_tokens + completion_tokens,
    ...Object(native?.usage),
  };
}

/** A sampler gives ids and no text for each, so tokens are spelt as by vLLM's `return_tokens_as_token_ids`. */
export const spellToken = (id: number) => `token_id:${id}`;

type Choice = { text?: string; delta?: { content?: string | null } };

/** A chunk for each choice, then one for the usage if the request asked for it. */
export function chunkEvents(head: object, choices: Choice[], usage: object | undefined): ServerEvent[] {
  const chunks = choices.map((choice) => ({
    data: { ...head, choices: [choice] },
    isText: Boolean(choice.text ?? choice.delta?.content),
  }));
  return [...chunks, ...(usage ? [{ data: { ...head, choices: [], usage } }] : []), { data: "[DONE]" }];
}
