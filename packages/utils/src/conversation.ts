import { hash } from "node:crypto";
import type { ChatMessage } from "@agl/types";
import { parseJson } from "./parse.js";

/**
 * The key of a conversation, from the key of what came before its last message. It ignores what SDKs change when they
 * send a reply back: outer whitespace, ids, reasoning and the spelling of JSON.
 */
export function extendKey(key: string, { role, content, images = [], tool_calls: calls = [] }: ChatMessage): string {
  const called = calls.map(({ function: call }) => [call.name, parseJson(call.arguments) ?? call.arguments]);
  const shown = images.map((image) => [image.hash, image.at]);
  return hash("sha256", JSON.stringify([key, role, content?.trim() ?? "", shown, called]), "base64");
}

/** The same with the ids of its tool calls, which tell apart two users who were given the same call. */
export function extendKeyWithIds(key: string, message: ChatMessage): string {
  return extendKey([key, ...(message.tool_calls ?? []).map(({ id }) => id)].join(), message);
}
