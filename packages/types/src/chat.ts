import type { JsonObject } from "./json.js";

// Messages and tools are OpenAI's chat forms, so their keys keep that API's spelling.

export type ToolCall = { id: string; type: "function"; function: { name: string; arguments: string } };

export type Image = {
  /** The SHA-256 of its file, in hexadecimal. */
  hash: string;
  mediaType: string;
  width: number;
  height: number;
  /** The file, in base64. A stored call leaves it out, as the store keeps each image once. */
  data?: string;
};

/** `at` is how many characters of its message's `content` come before it. `detail` is for a hosted model, as OpenAI's. */
export type PlacedImage = Image & { at: number; detail?: string };

export type ChatMessage = {
  role: "system" | "user" | "assistant" | "tool";
  /** Text only: the gateway joins a list of text parts. */
  content: string | null;
  /** In order. */
  images?: PlacedImage[];
  name?: string;
  reasoning_content?: string;
  tool_calls?: ToolCall[];
  tool_call_id?: string;
};

export type Tool = {
  type: "function";
  function: { name: string; description?: string; parameters?: JsonObject; strict?: boolean };
};
export type ToolChoice = "auto" | "none" | "required" | { type: "function"; function: { name: string } };

/** What a reply must be: one of these strings, a match of this pattern, or a sentence of this grammar. */
export type Constraint = { choice: string[] } | { regex: string } | { grammar: string };

export type Chat = {
  messages: ChatMessage[];
  tools?: Tool[];
  toolChoice?: ToolChoice;
  /** `false` allows one call in a reply at most. */
  parallelToolCalls?: boolean;
  /** A JSON schema for the answer. It is also shown in the prompt. */
  responseSchema?: JsonObject;
  /** Takes the place of `responseSchema`, and is not shown in the prompt. */
  constraint?: Constraint;
  /** Whether a model that can reason before it answers does so. Unset, the policy decides. */
  thinking?: boolean;
  /** Other settings of the model's chat template, such as gpt-oss's `reasoning_effort`. */
  templateVariables?: JsonObject;
  /** The last message is the start of the reply, and the model goes on from it. */
  continueFinalMessage?: boolean;
};
