import { defineAgent } from "@agl/core";
import OpenAI from "openai";
import { describeRoom, EXIT, FALL, ROOMS, SYSTEM, shuffled } from "./cave.js";

/** The right door of each room. Only the agent's side of the game knows it: the warm start never imports this file. */
const ROUTE = ROOMS.map((doors) => shuffled(doors, "route")[0]);

/** It knows nothing of tips. Only getting out is rewarded, and `rooms` is just logged. */
export const agent = defineAgent(async ({ layout }: { layout: number }, { llm, observe, signal }) => {
  const client = new OpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey });
  const messages: OpenAI.ChatCompletionMessageParam[] = [{ role: "system", content: SYSTEM }];
  for (const [room, doors] of ROOMS.entries()) {
    messages.push({ role: "user", content: describeRoom(doors, layout, ROUTE[room - 1]) });
    const reply = await client.chat.completions.create({ model: llm.model, messages, max_tokens: 2 }, { signal });
    const door = reply.choices[0]?.message.content ?? "";
    messages.push({ role: "assistant", content: door });
    if (door.trim() !== ROUTE[room]) {
      await observe(FALL);
      return { reward: 0, metrics: { rooms: room } };
    }
  }
  await observe(EXIT);
  return { reward: 1, metrics: { rooms: ROOMS.length } };
});
