import type { ChatMessage } from "@agl/types";
import { randomStream } from "@agl/utils";

const random = randomStream("bench");
const WORDS = "the river of a northern town floods in spring, and its 3 bridges were rebuilt after 1927.".split(" ");
/** New text every time, which the tokenizer's cache of whole turns has never seen. */
export const prose = (words: number) =>
  Array.from({ length: words }, () => WORDS[Math.floor(random() * WORDS.length)]).join(" ");

const SYSTEM: ChatMessage = { role: "system", content: prose(100) };
export const opening = (): ChatMessage[] => [SYSTEM, { role: "user", content: prose(50) }];
export const toolResult = (): ChatMessage => ({ role: "tool", content: prose(100) });

const parameters = { type: "object", properties: { query: { type: "string" } }, required: ["query"] };
export const tools = [
  { type: "function", function: { name: "search", description: "Searches the archive.", parameters } },
];

export async function post(url: string, request: object) {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(request) });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return JSON.parse(text);
}
