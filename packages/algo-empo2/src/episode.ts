import { isDeepStrictEqual } from "node:util";
import {
  type Adapter,
  AglError,
  type Call,
  type Chat,
  type ChatMessage,
  type RolloutResult,
  type Span,
  type Triplet,
} from "@agl/types";
import { labelOf } from "./modes.js";
import type { TipConfig } from "./options.js";

export interface Step {
  call: Call;
  /** Without tips. */
  request: Chat;
  reply: ChatMessage;
  /** What the reply led to. Null if nothing was reported. */
  observation: string | null;
}

/** A rollout as a series of actions and observations, whatever agent made it. */
export type Episode = ReturnType<typeof labelOf> & { result: RolloutResult; steps: Step[] };

export function episodeOf(result: RolloutResult, adapter: Adapter<Triplet[]>): Episode {
  const turns = adapter.adapt(result.spans).map(({ call }) => {
    if (call?.request && call.reply) return { call, request: call.request, reply: call.reply };
    const problem = "EMPO² puts tips in chats, and the agent called the model with plain text or token ids.";
    throw new AglError("AGL_UNSUPPORTED", `${problem} Use the chat API, or train with grpo().`);
  });
  const steps = turns.map((turn, index) => {
    const next = turns[index + 1];
    return { ...turn, observation: next ? added(turn.request, next.request) : lastObservation(result.spans) };
  });
  return { ...labelOf(result.rollout), result, steps };
}

/** What `next` tells the model that `chat` did not. For an agent that writes each prompt afresh, that is all of it. */
function added(chat: Chat, next: Chat): string | null {
  const firstNew = next.messages.findIndex((message, index) => !isDeepStrictEqual(message, chat.messages[index]));
  return firstNew < 0 ? null : latestInput(next.messages.slice(firstNew)) || null;
}

function lastObservation(spans: readonly Span[]): string | null {
  const last = spans.findLast(({ name }) => name === "agl.observation" || name === "agl.call");
  const text = last?.attributes["agl.observation.text"];
  return typeof text === "string" ? text : null;
}

/** The user and tool messages since the model last spoke. */
function latestInput(messages: ChatMessage[]): string {
  const since = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  return since.flatMap((message) => (message.role === "system" ? [] : textOf(message))).join(" ");
}

/** What is embedded to stand for a conversation. */
export function keyTextOf(messages: ChatMessage[], { keyText }: Pick<TipConfig, "keyText">): string {
  if (keyText === "observation") return latestInput(messages);
  return messages.flatMap((turn) => (turn.role === "system" ? [] : `${turn.role}: ${textOf(turn)}`)).join(" ");
}

export function textOf({ content, tool_calls: calls = [] }: ChatMessage): string {
  return [content ?? "", ...calls.map(({ function: call }) => `${call.name}(${call.arguments})`)].join(" ").trim();
}
