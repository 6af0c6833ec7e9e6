import { empo2 } from "@agl/algo-empo2";
import { defineConfig } from "@agl/core";
import { localEmbedder } from "@agl/empo2-embedding";
import { tipMemory } from "@agl/empo2-memory";
import { setUp } from "../alfworld/setup.js";

// The GRPO recipes' games, prompts and `params`, with another algorithm.
export default defineConfig(async ({ params }) => {
  const { recipe, train, config } = await setUp(params);
  const algorithm = empo2({
    ...recipe.grpo,
    memory: tipMemory(),
    embedder: localEmbedder(),
    // A run seldom draws one of the thousands of games twice, so games of one type share their tips.
    slot: ({ type }) => type,
    maxScore: recipe.agent.reward?.({ reward: 1, valid: true }) ?? 1,
    // The small model does not stop at one sentence, and a prompt holds ten tips.
    ...(!recipe.needsRealGames && { tipMaxTokens: 24 }),
  });
  return { ...config, train, algorithm };
});
