// The clients of recording.ts's long run: many short conversations at once, each with feedback on its last reply.
import { post, prose } from "./workload.js";

const USERS = 32;

process.on("message", async ({ url, episodes, turns }: { url: string; episodes: number; turns: number }) => {
  let left = episodes;
  async function user(): Promise<void> {
    while (left-- > 0) {
      const messages = [];
      for (let turn = 1; turn <= turns; turn++) {
        messages.push({ role: "user", content: prose(20) });
        const { id, choices } = await post(`${url}/v1/chat/completions`, { messages });
        messages.push(choices[0].message);
        if (turn === turns) await post(`${url}/v1/feedback`, { id, reward: 1 });
      }
    }
  }
  await Promise.all(Array.from({ length: USERS }, user));
  process.send?.("done");
});
process.send?.("ready");
