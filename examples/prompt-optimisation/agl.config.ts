import { apo } from "@agl/algo-apo";
import { defineAgent, defineConfig } from "@agl/core";
import OpenAI from "openai";

const agent = defineAgent(async ({ ticket, desk }: { ticket: string; desk: string }, { llm, resources, signal }) => {
  const client = new OpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey });
  const messages = [
    { role: "system" as const, content: String(resources.system) },
    { role: "user" as const, content: ticket },
  ];
  const reply = await client.chat.completions.create({ model: llm.model, messages }, { signal });
  return reply.choices[0]?.message.content?.trim().toLowerCase() === desk;
});

const { LLM_URL = "", LLM_MODEL = "", LLM_KEY } = process.env;

export default defineConfig({
  agent,
  train: "tickets.csv",
  val: 0.4,
  // The prompt says nothing of the shop's own rules, or of the form of the answer. The search must find both.
  resources: { system: "Route this support ticket to a desk: accounts, depot, workshop or security." },
  llm: { baseURL: LLM_URL, model: LLM_MODEL, apiKey: LLM_KEY },
  concurrency: 8,
  algorithm: apo({ beamWidth: 2, branchFactor: 2, beamRounds: 3, maxRollouts: 450 }),
});
