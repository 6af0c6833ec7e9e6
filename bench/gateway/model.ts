import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { loadTokenizer, TOKENIZER_FILES } from "@agl/tokenizer";
import type { Sampler } from "@agl/types";

const MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";
const REPLY = 'I will look that up.\n<tool_call>\n{"name": "search", "arguments": {"query": "rivers"}}\n</tool_call>';

export async function downloadTokenizer(folder: string): Promise<string> {
  for (const file of TOKENIZER_FILES) {
    const response = await fetch(
      `${process.env.HF_ENDPOINT ?? "https://huggingface.co"}/${MODEL}/resolve/main/${file}`,
    );
    if (response.ok) await writeFile(join(folder, file), await response.text());
    else if (response.status !== 404) throw new Error(`The hub answered ${response.status} for ${file}.`);
  }
  return folder;
}

/** A real tokenizer and a model that takes no time, so that all the time measured is the gateway's. */
export async function instantSampler(folder: string): Promise<Sampler> {
  const tokenizer = await loadTokenizer(folder);
  const tokens = [...tokenizer.encode(REPLY), ...tokenizer.endTokens.slice(0, 1)];
  return {
    info: { model: MODEL, contextLength: 131_072 },
    encodeChat: async (chat, options) => tokenizer.encodeChat(chat, options),
    encode: async (text, options) => tokenizer.encode(text, options),
    parseReply: async (ids, chat) => tokenizer.parseReply(ids, chat),
    sample: async () => ({ tokens, text: REPLY, logprobs: tokens.map((id) => -1 / id), finish: "end", version: 0 }),
  };
}
