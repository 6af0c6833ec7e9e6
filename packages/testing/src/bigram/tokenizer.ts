import type { Chat, ChatMessage, Image, Tokens } from "@agl/types";
import { messageParts } from "@agl/utils";

export const VOCABULARY = 256;
/** The byte that ends a reply. */
export const END = 0;

/** Latin-1, where every byte is one character, so that any sampled reply encodes back to the same ids. */
export function decode(tokens: Tokens): string {
  return Buffer.from(tokens.filter((token) => token !== END)).toString("latin1");
}

/** The inverse of `decode`. A character that Latin-1 lacks becomes its UTF-8 bytes. */
export function encode(text: string, { specialTokens = true } = {}): Tokens {
  const plain = specialTokens ? text : text.replaceAll("\0", "␀");
  const narrow = plain.replace(/[\u0100-\uffff]+/g, (wide) => Buffer.from(wide).toString("latin1"));
  return [...Buffer.from(narrow, "latin1")];
}

/**
 * A reply follows the message before it directly, with no header of its own: the model sees only the previous byte,
 * so anything in between would hide the prompt from it.
 */
export function encodeChat({ messages, tools, responseSchema }: Chat): Tokens {
  const preamble = tools?.length || responseSchema ? JSON.stringify({ tools, responseSchema }) : "";
  return [...encodePlain(preamble), ...messages.flatMap(encodeMessage)];
}

function encodeMessage(message: ChatMessage): Tokens {
  const { role, tool_calls: toolCalls = [] } = message;
  const parts = [...messageParts(message), ...toolCalls.map((call) => JSON.stringify(call.function))];
  const tokens = parts.flatMap((part) => (typeof part === "string" ? encodePlain(part) : imageToken(part)));
  return role === "assistant" ? [...tokens, END] : [...encodePlain(`\n${role}: `), ...tokens];
}

export const FIRST_IMAGE_TOKEN = 2 ** 52;

/** An image is one token, made of its hash as a real policy's are. The model sees the last byte of that. */
const imageToken = ({ hash }: Image) => FIRST_IMAGE_TOKEN + Number.parseInt(hash.slice(0, 13), 16);

const encodePlain = (text: string) => encode(text, { specialTokens: false });
