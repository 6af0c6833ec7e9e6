// The agent of episodes.ts: a tool loop of as many turns as it is asked for.
import { opening, toolResult, tools } from "./workload.js";

process.on("message", async ({ llm, turns }: { llm: { baseURL: string; apiKey: string }; turns: number }) => {
  const messages = opening();
  for (let turn = 0; turn < turns; turn++) {
    const request = { method: "POST", headers: { authorization: `Bearer ${llm.apiKey}` } };
    const body = JSON.stringify({ messages, tools });
    const response = await fetch(`${llm.baseURL}/chat/completions`, { ...request, body });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
    messages.push(JSON.parse(text).choices[0].message, toolResult());
  }
  process.send?.("done");
});
process.send?.("ready");
