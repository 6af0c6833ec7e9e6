import type { Chat, ChatMessage, Tokens } from "@agl/types";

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

function encodeMessage({ role, content, tool_calls: toolCalls = [] }: ChatMessage): Tokens {
  const text = (content ?? "") + toolCalls.map((call) => JSON.stringify(call.function)).join("");
  return role === "assistant" ? [...encodePlain(text), END] : encodePlain(`\n${role}: ${text}`);
}

const encodePlain = (text: string) => encode(text, { specialTokens: false });
