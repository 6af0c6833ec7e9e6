import { grpo } from "@agl/algo-grpo";
import { defineConfig } from "@agl/core";
import { bigramPolicy } from "@agl/testing";
import OpenAI from "openai";

const tasks = (from: number, count: number) =>
  Array.from({ length: count }, (_, index) => `Message ${from + index} ends in ${index % 2 ? "a" : "A"}`);

// The trainer and every runner load this same file. Runners use only its `agent`.
export default defineConfig({
  /** Rewards a reply in the same letter case as the end of the message. */
  async agent(content: string, { llm }) {
    const client = new OpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey });
    const messages = [{ role: "user" as const, content }];
    const reply = await client.chat.completions.create({ model: llm.model, messages, max_tokens: 1 });
    return (content.endsWith("a") ? /[a-z]/ : /[A-Z]/).test(reply.choices[0]?.message.content ?? "");
  },
  train: tasks(0, 100),
  val: tasks(100, 20),
  // A toy model, so that the example needs no download.
  policy: bigramPolicy(),
  algorithm: grpo({ steps: 10 }),
  // The trainer runs no agent itself.
  concurrency: 0,
});
