import { AglError, type Chat, type ChatMessage, type Logger, parseOptions, type Tokens } from "@agl/types";
import { z } from "zod";
import { CALL_PROBE, createDialect } from "./dialect.js";
import { writeExchange } from "./exchange.js";
import { readTokenizerFiles } from "./files.js";
import { createPiecer } from "./pieces.js";
import { attempt } from "./python.js";
import { isOpened, type Reasoning } from "./reasoning.js";
import { createReader, type Sampled } from "./reply.js";
import { responseTemplateSchema } from "./response-template.js";
import { offeredTools } from "./template.js";
import { type CallSyntax, TOOL_FORMATS } from "./tool-formats.js";
import { type AddedToken, createVocabulary, quoteMarks } from "./vocabulary.js";

export const tokenizerOptionsSchema = z.strictObject({
  toolFormat: z
    .enum(["hermes", "llama3_json"])
    .optional()
    .describe(
      "Has the model write calls in this format, under AGL's tool prompt unless it is the model's own. Unset, it is the chat template's format, or else `hermes`.",
    ),
  thinking: z
    .boolean()
    .optional()
    .describe("Whether a model that can reason before it answers does so. Unset, the chat template decides."),
});
export type TokenizerOptions = z.input<typeof tokenizerOptionsSchema>;

interface EncodeOptions {
  generationPrompt?: boolean;
  asSampled?: boolean;
  /** For each of the chat's images, the text to put in place of the template's `mark`. */
  images?: { mark: string; texts: string[] };
}

export interface ChatTokenizer {
  /** Sampling any of these ends the model's turn. */
  readonly endTokens: readonly number[];
  /** The tokens that are matched whole. A `special` one is never read from a user's text. */
  readonly addedTokens: readonly AddedToken[];
  /** Jinja that writes the same prompts elsewhere: the model's template, after whatever AGL adds to it. */
  readonly chatTemplate: string | undefined;
  /** The name of the format that its calls are in, if that is one of AGL's. */
  readonly toolFormat: string | undefined;
  /** The bytes of each token, by id. An added token's are those of its spelling. */
  tokenBytes(): Uint8Array[];
  /** Ends by opening the assistant's turn, unless `generationPrompt` is false. `asSampled` is as for a `Sampler`. */
  encodeChat(chat: Chat, options?: EncodeOptions): number[];
  /** Adds no token of its own. With `specialTokens: false`, the spelling of a special token stays ordinary text. */
  encode(text: string, options?: { specialTokens?: boolean }): number[];
  /** Spells special tokens out. */
  decode(tokens: Tokens): string;
  /** For one reply: a function from each next token to the text that it adds. */
  piecer(): (token: number) => string;
  /** Whether a reply to this chat opens with reasoning. `splitThought` takes it. */
  reasoningAfter(chat: Chat): Reasoning;
  callSyntax(chat: Chat): CallSyntax;
  /** Reads what the model sampled after `encodeChat(chat)`. Bad tool syntax comes back as text. `isPartial` is as for a `Sampler`. */
  parseReply(tokens: Tokens, chat: Chat, options?: { isPartial?: boolean }): ChatMessage;
}

/** Loads the tokenizer and chat template in a Hugging Face model folder. */
export async function loadTokenizer(dir: string, options: TokenizerOptions = {}): Promise<ChatTokenizer> {
  return (await load(dir, options)).tokenizer;
}

/** The same for a policy, which must fail at its start if it cannot read its model's calls, and say what AGL adds. */
export async function openTokenizer(dir: string, options: TokenizerOptions, log: Logger): Promise<ChatTokenizer> {
  const { tokenizer, unreadable } = await load(dir, options, log);
  if (unreadable) throw unreadable;
  return tokenizer;
}

async function load(dir: string, options: TokenizerOptions, log?: Logger) {
  const { toolFormat, thinking } = parseOptions("loadTokenizer()", tokenizerOptionsSchema, options);
  const files = await readTokenizerFiles(dir);
  const vocabulary = createVocabulary(files);
  const { quote, encode, decode, idOf, isSpecial, addedTokens, tokenBytes } = vocabulary;
  const dialect = createDialect(files, vocabulary, { toolFormat, thinking });

  let isSaid = dialect.toolPrompt !== "agl";

  // A base model declares the end of a document, and often has a template that ends a turn with another token.
  const declared = [...new Set([idOf(files.namedTokens.eos_token ?? "") ?? [], files.endTokenIds].flat())];
  const closing = encode(dialect.closing);
  const endOfTurn = closing.some((id) => declared.includes(id)) ? undefined : closing.find(isSpecial);
  const endTokens = endOfTurn === undefined ? declared : [...declared, endOfTurn];
  // Some templates close a turn with more than its end token.
  const endsAt = closing.findIndex((id) => endTokens.includes(id));
  const beforeEnd = decode(closing.slice(0, Math.max(0, endsAt))).trim();

  const shipped = responseTemplateSchema.optional().safeParse(files.responseTemplate);
  const [ours, theirs] = [createReader(dialect), shipped.data && createReader(dialect, shipped.data)];
  // Under AGL's tool prompt, for one, a model's response template does not read the calls that the model makes.
  const theyReadCalls = attempt(() => {
    const question = { ...CALL_PROBE, messages: CALL_PROBE.messages.slice(0, -1) };
    const reply = encodeExchange(CALL_PROBE).slice(encode(dialect.render(question, true)).length);
    return theirs?.whole(splitEnding(reply), question).tool_calls;
  });
  const readerOf = (chat: Chat) => ((theyReadCalls || !offeredTools(chat)) && theirs) || ours;
  const isReadable = dialect.toolPrompt !== "unreadable" && (dialect.format.fields || theyReadCalls);
  const unreadable = isReadable ? undefined : cannotRead(shipped.error);

  const switchesTo = (chat: Chat) =>
    chat.thinking ? dialect.marks !== undefined : !isOpened(dialect.reasoningAfter(chat));
  const promptWith = (asked: boolean) => dialect.promptLike({ messages: [], thinking: asked });
  if (thinking === false && dialect.marks && promptWith(false) === promptWith(true)) {
    log?.warn("`thinking: false` changes nothing in this model's prompt, so the model may still reason.");
  }

  /** The chat with the policy's settings, if this model can take it. */
  function settle(given: Chat): Chat {
    const chat = { ...given, thinking: given.thinking ?? thinking };
    if (thinking !== undefined && chat.thinking !== thinking) {
      throw cannotSwitch(chat.thinking, `the policy has \`thinking: ${thinking}\`. Set it in one place`);
    }
    if (chat.thinking !== thinking && !switchesTo(chat)) {
      throw cannotSwitch(chat.thinking, "this model's chat template cannot do that. Leave the setting out");
    }
    if (!offeredTools(chat)) return chat;
    if (unreadable) throw unreadable;
    if (!isSaid) {
      const reason = toolFormat ? `\`toolFormat\` is ${toolFormat}` : "This model's chat template has no tool format";
      log?.info(`${reason}, so AGL lists the tools in a prompt of its own.`);
    }
    isSaid = true;
    return chat;
  }

  /** A setting that does nothing is refused only when sampling. A chat to learn from may have been another model's. */
  function settleRequest(chat: Chat): Chat {
    dialect.checkSettings(chat);
    return settle(chat);
  }

  function encodeExchange(chat: Chat, images?: EncodeOptions["images"]): number[] {
    const text = writeExchange(chat, dialect, quote);
    const shown = withImages(text.prompt, images);
    const [prompt, whole] = [encode(shown), encode(shown + text.reply)];
    // The reply's first token must not fuse with the prompt's last, which the model will have been given as it is.
    const reply = prompt.every((id, index) => id === whole[index]) ? whole.slice(prompt.length) : encode(text.reply);
    const end = reply.findIndex((id) => endTokens.includes(id));
    return prompt.concat(end < 0 ? reply.concat(endTokens.slice(0, 1)) : reply.slice(0, end + 1));
  }

  function splitEnding(tokens: Tokens): Sampled {
    if (!endTokens.includes(tokens.at(-1) ?? -1)) return { text: decode(tokens), ending: "" };
    const text = decode(tokens.slice(0, -1));
    const cut = text.endsWith(beforeEnd) ? text.length - beforeEnd.length : text.length;
    return { text: text.slice(0, cut), ending: text.slice(cut) + decode(tokens.slice(-1)) };
  }

  const { fields: _fields, spelling: _spelling, ...syntax } = dialect.format;
  const tokenizer: ChatTokenizer = {
    endTokens,
    addedTokens,
    chatTemplate: dialect.source,
    toolFormat: Object.entries(TOOL_FORMATS).find(([, format]) => format === dialect.format)?.[0],
    tokenBytes,
    encodeChat: (chat, { generationPrompt = true, asSampled = false, images } = {}) =>
      asSampled
        ? encodeExchange(settle(chat), images)
        : encode(withImages(dialect.render(settle(chat), generationPrompt), images)),
    encode: (text, { specialTokens = true } = {}) => encode(specialTokens ? quoteMarks(text) : quote(text)),
    decode,
    piecer: () => createPiecer(decode),
    reasoningAfter: (chat) => dialect.reasoningAfter(settleRequest(chat)),
    callSyntax: (chat) => ({
      ...syntax,
      beforeAnswer: chat.continueFinalMessage ? "" : dialect.beforeAnswer,
    }),
    parseReply(tokens, chat, { isPartial = false } = {}) {
      const [sampled, reader] = [splitEnding(tokens), readerOf(chat)];
      return isPartial ? reader.partial(sampled.text, settleRequest(chat)) : reader.whole(sampled, settleRequest(chat));
    },
  };
  return { tokenizer, unreadable };
}

function withImages(prompt: string, images: EncodeOptions["images"]): string {
  if (!images) return prompt;
  const [first, ...others] = prompt.split(images.mark);
  if (others.length === images.texts.length) return first + others.map((text, i) => images.texts[i] + text).join("");
  const problem = `The model's chat template shows ${others.length} of the chat's ${images.texts.length} images.`;
  throw new AglError("AGL_INVALID_INPUT", `${problem} Put them in a user's message.`);
}

function cannotRead(fault: z.ZodError | undefined): AglError {
  const problem = "This model's chat template writes tool calls in a format that AGL cannot read back.";
  const lift =
    "If your agent has no tools, or AGL's own tool prompt will do, set the policy's `toolFormat: \"hermes\"`.";
  const mend = fault
    ? `Or else correct the response_template in its tokenizer_config.json: ${z.prettifyError(fault)}`
    : "Or else give its tokenizer_config.json a response_template that reads them.";
  return new AglError("AGL_UNSUPPORTED", `${problem} ${lift} ${mend}`);
}

function cannotSwitch(thinking: boolean | undefined, reason: string): AglError {
  return new AglError("AGL_INVALID_INPUT", `The request turns reasoning ${thinking ? "on" : "off"}, but ${reason}.`);
}
