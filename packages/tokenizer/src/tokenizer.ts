import { type Chat, type ChatMessage, parseOptions, type Tokens } from "@agl/types";
import { z } from "zod";
import { readTokenizerFiles } from "./files.js";
import { createPiecer } from "./pieces.js";
import { type Dialect, writePrompt } from "./prompt.js";
import { readReply } from "./reply.js";
import { createTemplate } from "./template.js";
import { TOOL_FORMATS } from "./tool-formats.js";
import { createVocabulary, quoteMarks } from "./vocabulary.js";

export const tokenizerOptionsSchema = z.strictObject({
  toolFormat: z
    .enum(["hermes", "llama3_json"])
    .optional()
    .describe("How the model writes tool calls. Unset, it is the chat template's format, or else `hermes`."),
  thinking: z
    .boolean()
    .optional()
    .describe("Whether a model that can reason before it answers does so. Unset, the chat template decides."),
});
export type TokenizerOptions = z.input<typeof tokenizerOptionsSchema>;

export interface ChatTokenizer {
  /** Sampling any of these ends the model's turn. */
  readonly endTokens: readonly number[];
  /** Ends by opening the assistant's turn, unless `generationPrompt` is false. */
  encodeChat(chat: Chat, options?: { generationPrompt?: boolean }): number[];
  /** Adds no token of its own. With `specialTokens: false`, the spelling of a special token stays ordinary text. */
  encode(text: string, options?: { specialTokens?: boolean }): number[];
  /** Spells special tokens out. */
  decode(tokens: Tokens): string;
  /** For one reply: a function from each next token to the text that it adds. */
  piecer(): (token: number) => string;
  /** Reads what the model sampled after `encodeChat(chat)`. Bad tool syntax comes back as text. */
  parseReply(tokens: Tokens, chat: Chat): ChatMessage;
}

/** Loads the tokenizer and chat template in a Hugging Face model folder. */
export async function loadTokenizer(dir: string, options: TokenizerOptions = {}): Promise<ChatTokenizer> {
  const { toolFormat, thinking } = parseOptions("loadTokenizer()", tokenizerOptionsSchema, options);
  const files = await readTokenizerFiles(dir);
  const { quote, encode, decode, idOf } = createVocabulary(files);
  const template = createTemplate(files, thinking);
  const format = toolFormat ? TOOL_FORMATS[toolFormat] : (template.toolFormat ?? TOOL_FORMATS.hermes);
  const dialect: Dialect = { template, format, quote };
  const endTokens = [...new Set([idOf(files.config.eos_token ?? "") ?? [], files.endTokenIds].flat())];

  return {
    endTokens,
    encodeChat: (chat, { generationPrompt = true } = {}) => encode(writePrompt(chat, dialect, generationPrompt)),
    encode: (text, { specialTokens = true } = {}) => encode(specialTokens ? quoteMarks(text) : quote(text)),
    decode,
    piecer: () => createPiecer(decode),
    parseReply(tokens, chat) {
      const ended = endTokens.includes(tokens.at(-1) ?? -1);
      return readReply(decode(ended ? tokens.slice(0, -1) : tokens), chat, dialect);
    },
  };
}
