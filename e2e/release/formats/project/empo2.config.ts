import { empo2 } from "@agl/algo-empo2";
import { tipMemory } from "@agl/empo2-memory";
import { bigramPolicy } from "@agl/testing";
import { common, small } from "./agent.js";

const embedder = { embed: async (texts) => texts.map((text) => [1, text.length % 7, text.length % 5]) };

export default {
  ...common,
  policy: bigramPolicy(),
  algorithm: empo2({ ...small, memory: tipMemory(), embedder, tipMaxTokens: 8, tipPrompt: "A tip?" }),
};
