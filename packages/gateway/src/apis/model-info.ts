import { AglError, type Sampler, type Tokens } from "@agl/types";
import { z } from "zod";
import type { Model } from "../models/model.js";
import { checkEncodable } from "../models/sampled.js";
import { parseRequest } from "./api.js";
import { chatFields, readChat } from "./chat-schema.js";

// The routes that sample nothing, and so record nothing. Both follow vLLM.

export function describeModels({ name, sampler }: Model): object {
  const model = { id: name, object: "model", created: 0, owned_by: "agl", max_model_len: sampler?.info.contextLength };
  return { object: "list", data: [model] };
}

const chatSchema = z.object({ ...chatFields, add_generation_prompt: z.boolean().default(true) });
const textSchema = z.object({ prompt: z.string(), split_special_tokens: z.boolean().default(false) });

export async function tokenize(body: Record<string, unknown>, { sampler }: Model): Promise<object> {
  if (!sampler) {
    throw new AglError("AGL_UNSUPPORTED", "A hosted model has no tokenizer here. Set `policy` in place of `llm`.");
  }
  const tokens = await ("messages" in body ? encodeChat(body, sampler) : encodeText(body, sampler));
  return { count: tokens.length, max_model_len: sampler.info.contextLength, tokens };
}

function encodeChat(body: unknown, sampler: Sampler): Promise<Tokens> {
  const request = parseRequest(chatSchema, body);
  const chat = readChat(request);
  checkEncodable(chat, sampler);
  return sampler.encodeChat(chat, { generationPrompt: request.add_generation_prompt });
}

function encodeText(body: unknown, sampler: Sampler): Promise<Tokens> {
  const { prompt, split_special_tokens: split } = parseRequest(textSchema, body);
  checkEncodable(prompt, sampler);
  return sampler.encode(prompt, { specialTokens: !split });
}
