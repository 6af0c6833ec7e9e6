import { empo2, empo2Adapt } from "@agl/algo-empo2";
import { defineConfig } from "@agl/core";
import { localEmbedder } from "@agl/empo2-embedding";
import { tipMemory } from "@agl/empo2-memory";
import type { Chat } from "@agl/types";
import baseline from "../scienceworld/agl.config.js";
import { INSTRUCTION, presets } from "../scienceworld/presets.js";

/** Tips go before the instruction, so that the last thing that the model reads is the form of its reply. */
function placeTips({ messages, ...chat }: Chat, block: string): Chat {
  const text = messages.at(-1)?.content ?? "";
  const at = text.endsWith(INSTRUCTION) ? -INSTRUCTION.length : text.length;
  const content = [text.slice(0, at).trimEnd(), block, text.slice(at)].filter(Boolean).join("\n\n");
  return { ...chat, messages: messages.with(-1, { role: "user", content }) };
}

// The GRPO baseline's config and `params`, with another algorithm. `params.adapt=true` freezes the weights.
export default defineConfig(async ({ params: { adapt, ...params } }) => {
  const config = await baseline({ params });
  const preset = (params.preset ?? "small") as keyof typeof presets;
  const tips = {
    memory: tipMemory(),
    embedder: localEmbedder(),
    slot: ({ name, variation }: { name: string; variation: number }) => `${name} ${variation}`,
    maxScore: 100,
    placeTips,
    // The small model does not stop at one sentence, and a prompt holds ten tips.
    ...(preset === "small" && { tipMaxTokens: 24 }),
  };
  if (adapt) return { ...config, val: undefined, algorithm: empo2Adapt(tips) };
  return { ...config, algorithm: empo2({ ...presets[preset].grpo, ...tips }) };
});
