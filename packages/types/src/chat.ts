import type { JsonObject } from "./json.js";

// Messages and tools are OpenAI's chat forms, so their keys keep that API's spelling.

export type ToolCall = { id: string; type: "function"; function: { name: string; arguments: string } };

export type ChatMessage = {
  role: "system" | "user" | "assistant" | "tool";
  /** Text only: the gateway joins a list of text parts. */
  content: string | null;
  name?: string;
  reasoning_content?: string;
  tool_calls?: ToolCall[];
  tool_call_id?: string;
};

export type Tool = { type: "function"; function: { name: string; description?: string; parameters?: JsonObject } };
export type ToolChoice = "auto" | "none" | "required" | { type: "function"; function: { name: string } };

export type Chat = {
  messages: ChatMessage[];
  tools?: Tool[];
  toolChoice?: ToolChoice;
  /** A JSON schema for the reply. It is shown in the prompt and never enforced, so sampler and learner agree. */
  responseSchema?: JsonObject;
  /** Whether a model that can reason before it answers does so. Unset, the policy decides. */
  thinking?: boolean;
};
