// A rollout as a series of actions and observations, whatever agent made it.
import { isDeepStrictEqual } from "node:util";
import type { Adapter, Call, Chat, ChatMessage, RolloutResult, Span, Triplet } from "@agl/types";
import { contentText } from "@agl/utils";

export interface Turn {
  call: Call;
  /** The last reward that the agent reported between this call and the next. */
  reward: number | null;
  /** What the reply led to: what the next call adds, or after the last, what `ctx.observe` gave. Null if nothing. */
  observation: string | null;
}

/** The calls that `adapter` selects, in order. */
export function turnsOf({ spans }: Pick<RolloutResult, "spans">, adapter: Adapter<Triplet[]>): Turn[] {
  const turns = adapter.adapt(spans).flatMap(({ call, reward }) => (call ? { call, reward } : []));
  return turns.map((turn, index) => {
    const next = turns[index + 1];
    return { ...turn, observation: next ? added(turn.call.request, next.call.request) : lastObservation(spans) };
  });
}

/** What `next` tells the model that `chat` did not. For an agent that writes each prompt afresh, that is all of it. */
function added(chat: Chat | null, next: Chat | null): string | null {
  if (!chat || !next) return null;
  const firstNew = next.messages.findIndex((message, index) => !isDeepStrictEqual(message, chat.messages[index]));
  return firstNew < 0 ? null : latestInput(next.messages.slice(firstNew)) || null;
}

function lastObservation(spans: readonly Span[]): string | null {
  const last = spans.findLast(({ name }) => name === "agl.observation" || name === "agl.call");
  const text = last?.attributes["agl.observation.text"];
  return typeof text === "string" ? text : null;
}

/** The user and tool messages since the model last spoke. */
export function latestInput(messages: ChatMessage[]): string {
  const since = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  return since.flatMap((message) => (message.role === "system" ? [] : messageText(message))).join(" ");
}

/** A message's content with a mark for each image, followed by its tool calls. */
export function messageText(message: ChatMessage): string {
  const calls = message.tool_calls?.map(({ function: call }) => `${call.name}(${call.arguments})`) ?? [];
  return [contentText(message), ...calls].join(" ").trim();
}
