import { defineAgent } from "@agl/core";
import OpenAI from "openai";

// The bigram policy sees only a prompt's last character, so each request ends in a different one.
const DIALS = {
  d: { request: "Give a digit, such as 7", opens: /^\d$/ },
  c: { request: "Give a capital, such as Q", opens: /^[A-Z]$/ },
  s: { request: "Give a small letter, such as x", opens: /^[a-z]$/ },
};

/** A lock is a row of dials. */
export type Lock = (keyof typeof DIALS)[];

/** Every lock with four dials. */
export const locks = Array.from({ length: 3 ** 4 }, (_, n) =>
  [27, 9, 3, 1].map((place) => "dcs"[Math.floor(n / place) % 3]),
) as Lock[];

/** Turns one dial a turn, and reports each turn's reward as it goes. */
export const agent = defineAgent(async (lock: Lock, { llm, reward, signal }) => {
  const client = new OpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey });
  const messages: OpenAI.ChatCompletionMessageParam[] = [];
  for (const { request, opens } of lock.map((dial) => DIALS[dial])) {
    messages.push({ role: "user", content: request });
    const reply = await client.chat.completions.create({ model: llm.model, messages, max_tokens: 1 }, { signal });
    const content = reply.choices[0]?.message.content ?? "";
    messages.push({ role: "assistant", content });
    await reward(opens.test(content) ? 1 / lock.length : 0);
  }
});
