import { randomBytes } from "node:crypto";
import type { Chat, ChatMessage, ToolCall } from "@agl/types";
import { type Dialect, forcedOpening, offeredTools } from "./prompt.js";
import { type Reasoning, splitThought } from "./reasoning.js";
import type { ToolFormat } from "./tool-formats.js";

/** The message that a model's text stands for. Whatever is not a well-formed call of an offered tool stays text. */
export function readReply(sampled: string, chat: Chat, dialect: Dialect): ChatMessage {
  const { format } = dialect;
  const { thought, answer } = splitThought(forcedOpening(chat, format) + sampled, reasoningAfter(chat, dialect));
  return {
    role: "assistant",
    ...(readCalls(answer, chat, format) ?? { content: answer }),
    ...(thought && { reasoning_content: thought }),
  };
}

/** A forced tool call leaves no room for reasoning. */
export function reasoningAfter(chat: Chat, { template, format }: Dialect): Reasoning {
  return forcedOpening(chat, format) ? "none" : template.reasoning;
}

function readCalls(text: string, chat: Chat, format: ToolFormat): Pick<ChatMessage, "content" | "tool_calls"> | null {
  const names = new Set(offeredTools(chat)?.map((tool) => tool.function.name));
  const found = names.size > 0 ? format.read(text) : null;
  // Several SDKs throw on a tool that they never offered, and a rollout that fails teaches nothing.
  if (!found?.calls.length || !found.calls.every(({ name }) => names.has(name))) return null;
  const withId = (call: ToolCall["function"]): ToolCall => ({
    id: `call_${randomBytes(12).toString("hex")}`,
    type: "function",
    function: call,
  });
  return { content: found.prose.trim() ? found.prose : null, tool_calls: found.calls.map(withId) };
}
