import {
  AglError,
  type Chat,
  type ChatMessage,
  isObject,
  jsonObjectSchema,
  type Tool,
  type ToolCall,
  type ToolChoice,
} from "@agl/types";
import { parseOrRefuse } from "@agl/utils";
import { z } from "zod";
import type { Body } from "../body.js";
import type { Answer, Query } from "../models/model.js";
import type { Visit } from "../sessions.js";
import { checkImages, listOf } from "./content.js";

/** One wire format: how to read its requests, and how to write the answer to each. */
export interface Api {
  idPrefix: string;
  read(
    request: ApiRequest,
    visit: Visit,
  ): { query: Omit<Query, "agent">; write(answer: Served): { json: object; events(): ServerEvent[] } };
}

export interface ApiRequest extends Body {
  /** Whether the model is someone else's, and can be handed fields that a sampler cannot act on. */
  isHosted: boolean;
}

export type Served = Answer & { id: string; model: string; checkpoint?: string; created: number };

export interface ServerEvent {
  name?: string;
  data: object | string;
  /** Marks the one event that carries the reply's text. */
  isText?: boolean;
  /** Whether its data needs a `sequence_number`. */
  isNumbered?: boolean;
}

export function namedEvent(data: { type: string; delta?: unknown }): ServerEvent {
  const isText =
    data.type === "response.output_text.delta" || (isObject(data.delta) && data.delta.type === "text_delta");
  return { name: data.type, data, isText };
}

/** Reads the fields that `schema` names. `checkFields` judges the others. */
export function parseRequest<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  return parseOrRefuse(
    schema,
    body,
    (_, path, problem) =>
      new AglError("AGL_INVALID_INPUT", `The request's \`${path.join(".")}\` is not valid: ${problem}.`),
  );
}

/** Something from an earlier answer, which a request names and leaves out. */
export function recall<T>(issued: { get(id: string): T | undefined }, id: string): T {
  const found = issued.get(id);
  if (found) return found;
  throw new AglError("AGL_NOT_FOUND", `This rollout was given nothing with the id ${id}. Send the whole conversation.`);
}

/** Clients spell "not set" both by leaving a field out and as null. */
export const unset = <Schema extends z.ZodType>(schema: Schema) =>
  schema.nullish().transform((value) => value ?? undefined);

export const FUNCTIONS_ONLY = "the gateway serves only tools that are the agent's own functions";

/** Each one is searched for after every sampled token. */
export const stopSchema = unset(
  listOf(z.string().max(1000, { abort: true }), (text) => text)
    .refine((stops) => stops.length <= 64, "expected 64 stop strings at most")
    .transform((stops) => stops.filter(Boolean)),
);

export const commonFields = {
  model: unset(z.string()),
  stream: unset(z.boolean()),
  temperature: unset(z.number().min(0)),
  // 0 keeps only the likeliest token, as does any share that is too small for a second.
  top_p: unset(
    z
      .number()
      .min(0)
      .max(1)
      .transform((share) => share || 1e-9),
  ),
  // vLLM's clients turn it off with −1.
  top_k: unset(z.int().transform((k) => Math.max(0, k))),
  // Seeds have 64 bits elsewhere.
  seed: unset(
    z
      .number()
      .refine(Number.isInteger, "expected a whole number")
      .transform((seed) => seed % Number.MAX_SAFE_INTEGER),
  ),
};
export const maxTokensSchema = unset(z.int().min(1));

export function commonQuery(request: z.output<z.ZodObject<typeof commonFields>>, maxTokens: number | undefined) {
  const { model, temperature, top_p: topP, top_k: topK, seed } = request;
  return { modelName: model, sampling: { temperature, topP, topK, maxTokens, seed } };
}

export const functionFields = {
  name: z.string().min(1, { abort: true }),
  description: unset(z.string()),
  parameters: unset(jsonObjectSchema),
  strict: unset(z.boolean()),
};

/** Every API's tools take this one form, so the same tool gives the same prompt through any of them. */
export function toTool({ name, description, parameters, strict }: Tool["function"]): Tool {
  return { type: "function", function: { name, description, parameters, strict } };
}

export function toToolCall(id: string, name: string, json: string): ToolCall {
  return { id, type: "function", function: { name, arguments: json } };
}

export const forcedTool = (name: string): ToolChoice => ({ type: "function", function: { name } });

/** OpenAI's `allowed_tools`. Nothing stops a model from calling a tool that it can see, so the others are hidden. */
export function withOnlyTools(chat: Chat, names: string[], toolChoice: ToolChoice): Chat {
  for (const name of names) checkedChat({ ...chat, toolChoice: forcedTool(name) });
  return { ...chat, tools: chat.tools?.filter((tool) => names.includes(tool.function.name)), toolChoice };
}

export const systemMessage = (content?: string): ChatMessage[] => (content ? [{ role: "system", content }] : []);

export function checkedChat(chat: Chat): Chat {
  const { tools = [], toolChoice } = chat;
  const forced = typeof toolChoice === "object" ? toolChoice.function.name : undefined;
  if (forced !== undefined && !tools.some((tool) => tool.function.name === forced)) {
    throw new AglError("AGL_INVALID_INPUT", `\`tool_choice\` names ${forced}, which is not in \`tools\`. Add it.`);
  }
  checkImages(chat.messages);
  if (chat.continueFinalMessage) checkContinuation(chat);
  return { ...chat, tools: tools.length > 0 ? tools : undefined };
}

function checkContinuation({ messages, toolChoice, responseSchema }: Chat): void {
  const last = messages.at(-1);
  if (last?.role !== "assistant" || last.tool_calls) {
    const problem = "Only the text of a reply can be continued.";
    throw new AglError("AGL_INVALID_INPUT", `${problem} End with an assistant's message that calls no tool.`);
  }
  if (responseSchema) {
    const problem = "A reply that is continued cannot be held to a JSON schema.";
    throw new AglError("AGL_INVALID_INPUT", `${problem} Leave out its beginning, since the schema supplies one.`);
  }
  if (toolChoice === "required" || typeof toolChoice === "object") {
    const problem = "A reply that is continued cannot be forced to call a tool.";
    throw new AglError("AGL_INVALID_INPUT", `${problem} Leave out \`tool_choice\`, or the last message.`);
  }
}
