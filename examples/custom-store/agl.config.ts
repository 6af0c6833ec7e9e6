import { fileURLToPath } from "node:url";
import { grpo } from "@agl/algo-grpo";
import { defineConfig } from "@agl/core";
import { bigramPolicy } from "@agl/testing";
import OpenAI from "openai";
import { journalStore } from "./journal-store.js";

export default defineConfig({
  store: journalStore(fileURLToPath(new URL("runs/journal.jsonl", import.meta.url))),

  // A toy task for a toy model, so that the example needs no download.
  async agent(question: string, { llm }) {
    const { choices } = await new OpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey }).chat.completions.create({
      model: llm.model,
      messages: [{ role: "user", content: question }],
      max_tokens: 1,
    });
    return /^[a-z]$/.test(choices[0]?.message.content ?? "");
  },
  train: ["Name a small letter.", "Pick any lower-case letter."],
  val: Array.from({ length: 20 }, (_, index) => `Give letter ${index + 1}, in lower case.`),
  policy: bigramPolicy(),
  algorithm: grpo({ steps: 5, tasksPerStep: 2, groupSize: 16 }),
});
