import { createHash } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { sft } from "@agl/algo-sft";
import { defineConfig } from "@agl/core";
import { inCache } from "./games.js";
import { setUp } from "./setup.js";

const WALKTHROUGHS = 400;

// The warm start that the three profiles share: the model imitates the expert on the training games.
export default defineConfig(async ({ params }) => {
  const { recipe, world, train, config } = await setUp(params);
  const label = recipe.agent.system === undefined ? "Action: " : "";

  let lines = "";
  for (let seed = 0; seed < Math.ceil(WALKTHROUGHS / train.length); seed++) {
    for (const game of train) {
      // Each pass numbers the places afresh, so that the model learns to search and not where things were.
      const task = { ...game, shuffle: true };
      const replies = (await world.walkthrough(task, { seed })).map((command) => label + command);
      for (const chat of await config.agent.demonstrate(task, replies, { seed })) lines += `${JSON.stringify(chat)}\n`;
    }
  }
  // Named for its content, so that runs on other games do not overwrite it.
  const from = inCache(`chats-${createHash("sha256").update(lines).digest("hex").slice(0, 12)}.jsonl`);
  await mkdir(inCache(""), { recursive: true });
  await writeFile(from, lines);

  // This rate is for LoRA. Full weights keep their policy's own.
  const learningRate = config.policy.options?.lora === false ? undefined : 2e-3;
  return { ...config, valEvery: 1000, algorithm: sft({ from, steps: 100, batchSize: 4, learningRate }) };
});
