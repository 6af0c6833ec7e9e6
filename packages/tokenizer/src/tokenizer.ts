import { AglError, type Chat, type ChatMessage, parseOptions, type Tokens } from "@agl/types";
import { z } from "zod";
import { readTokenizerFiles } from "./files.js";
import { createPiecer } from "./pieces.js";
import { type Dialect, forcedOpening, writeExchange, writePrompt } from "./prompt.js";
import { isOpened, type Reasoning } from "./reasoning.js";
import { readReply, reasoningAfter } from "./reply.js";
import { createTemplate } from "./template.js";
import { type CallSyntax, openCall, TOOL_FORMATS } from "./tool-formats.js";
import { type AddedToken, createVocabulary, quoteMarks } from "./vocabulary.js";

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
  /** The tokens that are matched whole. A `special` one is never read from a user's text. */
  readonly addedTokens: readonly AddedToken[];
  /** The bytes of each token, by id. An added token's are those of its spelling. */
  tokenBytes(): Uint8Array[];
  /** Ends by opening the assistant's turn, unless `generationPrompt` is false. `asSampled` is as for a `Sampler`. */
  encodeChat(chat: Chat, options?: { generationPrompt?: boolean; asSampled?: boolean }): number[];
  /** Adds no token of its own. With `specialTokens: false`, the spelling of a special token stays ordinary text. */
  encode(text: string, options?: { specialTokens?: boolean }): number[];
  /** Spells special tokens out. */
  decode(tokens: Tokens): string;
  /** For one reply: a function from each next token to the text that it adds. */
  piecer(): (token: number) => string;
  /** Whether a reply to this chat opens with reasoning. `splitThought` takes it. */
  reasoningAfter(chat: Chat): Reasoning;
  callSyntax(chat: Chat): CallSyntax;
  /** Reads what the model sampled after `encodeChat(chat)`. Bad tool syntax comes back as text. */
  parseReply(tokens: Tokens, chat: Chat): ChatMessage;
}

/** Loads the tokenizer and chat template in a Hugging Face model folder. */
export async function loadTokenizer(dir: string, options: TokenizerOptions = {}): Promise<ChatTokenizer> {
  const { toolFormat, thinking } = parseOptions("loadTokenizer()", tokenizerOptionsSchema, options);
  const files = await readTokenizerFiles(dir);
  const { quote, encode, decode, idOf, isSpecial, addedTokens, tokenBytes } = createVocabulary(files);
  const template = createTemplate(files, thinking);
  const format = toolFormat ? TOOL_FORMATS[toolFormat] : (template.toolFormat ?? TOOL_FORMATS.hermes);
  const dialects = new Map<boolean | undefined, Dialect>([[thinking, { template, format, quote }]]);

  // A base model declares the end of a document, and often has a template that ends a turn with another token.
  const declared = [...new Set([idOf(files.config.eos_token ?? "") ?? [], files.endTokenIds].flat())];
  const closing = encode(template.closing);
  const endOfTurn = closing.some((id) => declared.includes(id)) ? undefined : closing.find(isSpecial);
  const endTokens = endOfTurn === undefined ? declared : [...declared, endOfTurn];

  function dialectOf({ thinking: asked = thinking }: Chat): Dialect {
    if (thinking !== undefined && asked !== thinking) {
      throw cannotSwitch(asked, `the policy has \`thinking: ${thinking}\`. Set it in one place`);
    }
    const dialect = dialects.get(asked) ?? { template: createTemplate(files, asked), format, quote };
    dialects.set(asked, dialect);
    if (asked !== thinking && (asked ? dialect.template.reasoning === "none" : isOpened(dialect.template.reasoning))) {
      throw cannotSwitch(asked, "this model's chat template cannot do that. Leave the setting out");
    }
    return dialect;
  }

  function encodeExchange(chat: Chat): number[] {
    const text = writeExchange(chat, dialectOf(chat));
    const [prompt, whole] = [encode(text.prompt), encode(text.prompt + text.reply)];
    // The reply's first token must not fuse with the prompt's last, which the model will have been given as it is.
    const reply = prompt.every((id, index) => id === whole[index]) ? whole.slice(prompt.length) : encode(text.reply);
    const end = reply.findIndex((id) => endTokens.includes(id));
    return prompt.concat(end < 0 ? reply.concat(endTokens.slice(0, 1)) : reply.slice(0, end + 1));
  }

  return {
    endTokens,
    addedTokens,
    tokenBytes,
    encodeChat: (chat, { generationPrompt = true, asSampled = false } = {}) =>
      asSampled ? encodeExchange(chat) : encode(writePrompt(chat, dialectOf(chat), generationPrompt)),
    encode: (text, { specialTokens = true } = {}) => encode(specialTokens ? quoteMarks(text) : quote(text)),
    decode,
    piecer: () => createPiecer(decode),
    reasoningAfter: (chat) => reasoningAfter(chat, dialectOf(chat)),
    callSyntax: (chat) => ({
      trigger: format.open.trim(),
      begin: (name) => `${openCall(format, name)} `,
      arguments: "json",
      end: `}${format.close}`,
      separator: format.separator,
      opened: forcedOpening(chat, format),
      beforeAnswer: "",
    }),
    parseReply(tokens, chat) {
      const ended = endTokens.includes(tokens.at(-1) ?? -1);
      return readReply(decode(ended ? tokens.slice(0, -1) : tokens), chat, dialectOf(chat));
    },
  };
}

function cannotSwitch(thinking: boolean | undefined, reason: string): AglError {
  return new AglError("AGL_INVALID_INPUT", `The request turns reasoning ${thinking ? "on" : "off"}, but ${reason}.`);
}
