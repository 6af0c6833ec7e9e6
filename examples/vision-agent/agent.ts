import { defineAgent } from "@agl/core";
import OpenAI from "openai";

export const COLOURS = ["red", "green", "blue", "yellow", "black"];

export interface Question {
  /** A path in the task file, and a data URL by the time it gets here. */
  chart: string;
  question: string;
  answer: string;
}

export const agent = defineAgent(async ({ chart, question, answer }: Question, { llm, signal }) => {
  const client = new OpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey });
  const content: OpenAI.ChatCompletionContentPart[] = [
    { type: "image_url", image_url: { url: chart } },
    { type: "text", text: `${question} Answer in one word.` },
  ];
  const reply = await client.chat.completions.create(
    { model: llm.model, messages: [{ role: "user", content }], max_tokens: 3 },
    { signal },
  );
  const words = reply.choices[0]?.message.content?.toLowerCase().split(/\W+/) ?? [];
  const colour = words.find((word) => COLOURS.includes(word)) ?? null;
  return { reward: colour === answer, output: colour };
});
