import { AglError, type Sampler, type Tokens } from "@agl/types";
import { z } from "zod";
import type { Model } from "../models/model.js";
import { checkEncodable } from "../models/sampled.js";
import type { Visit } from "../sessions.js";
import { type ApiRequest, parseRequest } from "./api.js";
import { CHAT, chatFields, readChat } from "./chat-schema.js";
import { any, checkFields, type Fields, only } from "./known-fields.js";
import { readMessages } from "./messages.js";

// The routes that sample nothing, and so record nothing.

export function describeModel({ name: id, sampler, checkpoint }: Model): object {
  return { id, object: "model", created: 0, owned_by: "agl", max_model_len: sampler?.info.contextLength, checkpoint };
}

const chatSchema = z.object({ ...chatFields, add_generation_prompt: z.boolean().default(true) });
const textSchema = z.object({ prompt: z.string(), split_special_tokens: z.boolean().default(false) });

const FIELDS: Fields = {
  ...CHAT,
  ...any("model", "add_generation_prompt", ...Object.keys(textSchema.shape)),
  add_special_tokens: only(false),
  return_token_strs: only(false),
};

/** As in vLLM. */
export async function tokenize(body: Record<string, unknown>, model: Model): Promise<object> {
  const sampler = samplerOf(model);
  checkFields(body, FIELDS);
  const tokens = await ("messages" in body ? encodeChat(body, sampler) : encodeText(body, sampler));
  return { count: tokens.length, max_model_len: sampler.info.contextLength, tokens };
}

/** As in Anthropic's API. */
export async function countTokens(request: ApiRequest, visit: Visit, model: Model): Promise<object> {
  const sampler = samplerOf(model);
  const { input } = readMessages(request, visit);
  checkEncodable(input, sampler);
  return { input_tokens: (await sampler.encodeChat(input)).length };
}

function samplerOf({ sampler }: Model): Sampler {
  if (sampler) return sampler;
  throw new AglError("AGL_UNSUPPORTED", "A hosted model has no tokenizer here. Set `policy` in place of `llm`.");
}

function encodeChat(body: unknown, sampler: Sampler): Promise<Tokens> {
  const request = parseRequest(chatSchema, body);
  const chat = readChat(request);
  checkEncodable(chat, sampler);
  return sampler.encodeChat(chat, {
    generationPrompt: request.add_generation_prompt || chat.continueFinalMessage === true,
  });
}

function encodeText(body: unknown, sampler: Sampler): Promise<Tokens> {
  const { prompt, split_special_tokens: split } = parseRequest(textSchema, body);
  checkEncodable(prompt, sampler);
  return sampler.encode(prompt, { specialTokens: !split });
}
