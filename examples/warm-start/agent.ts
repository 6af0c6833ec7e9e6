import { isDeepStrictEqual } from "node:util";
import { defineAgent } from "@agl/core";
import OpenAI from "openai";
import { type Note, system, tools } from "./tools.js";

export const agent = defineAgent(async ({ note, tool, args }: Note, { llm, signal }) => {
  const client = new OpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey });
  const reply = await client.chat.completions.create(
    { model: llm.model, messages: [system, { role: "user", content: note }], tools, max_tokens: 48 },
    { signal },
  );
  const [call, ...others] = reply.choices[0]?.message.tool_calls ?? [];
  if (call?.type !== "function" || others.length > 0) return { reward: 0, metrics: { called: 0 } };
  const right = call.function.name === tool && isDeepStrictEqual(JSON.parse(call.function.arguments), args);
  return { reward: right, metrics: { called: 1 } };
});
