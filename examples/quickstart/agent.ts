import { defineAgent } from "@agl/core";
import OpenAI from "openai";
import { calculate } from "./calculator.js";

export interface Problem {
  question: string;
  answer: number;
}

/** A model this small needs one worked example to try the calculator at all. */
export const prompt = [
  { role: "system", content: "Solve the problem with the calculator. Reply with one call: calc(expression)" },
  { role: "user", content: "A shelf holds 14 books. 5 more are added. How many books are on the shelf?" },
  { role: "assistant", content: "calc(14 + 5)" },
] as const;

export const agent = defineAgent(async ({ question, answer }: Problem, { llm, signal }) => {
  const client = new OpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey });
  const reply = await client.chat.completions.create(
    { model: llm.model, messages: [...prompt, { role: "user", content: question }], max_tokens: 20 },
    { signal },
  );
  const expression = reply.choices[0]?.message.content?.match(/calc\((.*)\)/)?.[1];
  const result = expression === undefined ? null : calculate(expression);
  return { reward: result === answer, output: result };
});
