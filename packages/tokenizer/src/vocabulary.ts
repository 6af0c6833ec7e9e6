import { hash } from "node:crypto";
import { AglError, failureOf, type Tokens } from "@agl/types";
import { Tokenizer } from "@huggingface/tokenizers";
import { LRUCache } from "lru-cache";
import type { TokenizerFiles } from "./files.js";
import { anyOf } from "./response-template.js";

export interface AddedToken {
  id: number;
  content: string;
  special: boolean;
}

/** Text to ids and back. */
export interface Vocabulary {
  addedTokens: AddedToken[];
  tokenBytes(): Uint8Array[];
  /** Marks `text` so that `encode` reads all of it as ordinary text, wherever a template puts it. */
  quote(text: string): string;
  /** Takes text that is quoted, apart from the special tokens that are meant as such. */
  encode(text: string): number[];
  decode(tokens: Tokens): string;
  idOf(token: string): number | undefined;
  isSpecial(id: number): boolean;
}

// Quoting puts this Unicode noncharacter inside a special token's spelling, where it works like a backslash:
// the spelling no longer matches, and the mark is gone again before the text is split into words.
const MARK = "\uFDD0";
const MARKED = /\uFDD0(.)/gs;

/** About 16 MB. */
const CACHED_TOKENS = 2_000_000;
const CACHED_TEXTS = 20_000;
/** V8 copies a slice that is shorter than this. */
const SHORT_TEXT = 13;

export const quoteMarks = (text: string) => text.replaceAll(MARK, MARK + MARK);

export function createVocabulary({ definition, config }: TokenizerFiles): Vocabulary {
  const tokenizer = openTokenizer(definition, config);
  const added = new Map([...tokenizer.get_added_tokens_decoder().values()].map((token) => [token.content, token]));
  const special = [...added.values()].filter((token) => token.special).map((token) => token.content);
  const addedToken = new RegExp(`(${anyOf([...added.keys()])})`);
  const specialToken = new RegExp(anyOf(special));
  const specialTokenStart = new RegExp(`(?=${anyOf(special)}).`, "gsu");
  const cache = new LRUCache<string, number[]>({
    max: CACHED_TEXTS,
    maxSize: CACHED_TOKENS,
    sizeCalculation: (ids) => ids.length + 1,
  });

  // The library's own `encode` cannot be told to leave special tokens alone, so this runs its stages directly.
  function encodeOrdinary(text: string, section: number): number[] {
    const normal = tokenizer.normalizer?.(text) ?? text;
    const words = tokenizer.pre_tokenizer?.(normal, { section_index: section }) ?? [normal];
    const pieces: string[] = tokenizer.model?.(words) ?? [];
    return pieces.flatMap((piece) => tokenizer.token_to_id(piece) ?? tokenizer.model?.unk_token_id ?? []);
  }

  // What lies between two special tokens is one turn, and agents repeat most of their turns in every request.
  function encodeCached(text: string, section: number): number[] {
    if (text === "") return [];
    // A long slice of a string keeps the whole string alive, so its key is a hash. Some models treat section 0 apart.
    const key = `${section === 0}:${text.length < SHORT_TEXT ? text : hash("sha256", text, "base64")}`;
    const known = cache.get(key);
    if (known) return known;
    const ids = encodeOrdinary(text.replace(MARKED, "$1"), section);
    cache.set(key, ids);
    return ids;
  }

  return {
    addedTokens: [...added.values()].map(({ id, content, special }) => ({ id, content, special })),

    tokenBytes() {
      const { decoder } = definition as { decoder?: unknown };
      const bytesOf = JSON.stringify(decoder ?? null).includes('"ByteLevel"') ? byteLevelBytes : sentencePieceBytes;
      const bytes: Uint8Array[] = [];
      for (const [token, id] of tokenizer.get_vocab(true)) bytes[id] = added.has(token) ? utf8(token) : bytesOf(token);
      return Array.from(bytes, (token) => token ?? new Uint8Array());
    },

    // Looking ahead finds spellings that overlap, and is slow, so it is kept for the rare text that has any.
    quote: (text) =>
      specialToken.test(text) ? quoteMarks(text).replace(specialTokenStart, `$&${MARK}`) : quoteMarks(text),

    encode(text) {
      const sections = text.split(addedToken); // Ordinary text at even indices, added tokens at odd ones.
      const ids: number[] = [];
      for (let [index, section] of sections.entries()) {
        if (added.get(sections[index - 1] ?? "")?.rstrip) section = section.trimStart();
        if (added.get(sections[index + 1] ?? "")?.lstrip) section = section.trimEnd();
        const token = added.get(section);
        for (const id of token ? [token.id] : encodeCached(section, index)) ids.push(id);
      }
      return ids;
    },

    decode(tokens) {
      // Many models have more rows of logits than tokens, and can sample the spare ones.
      const known = tokens.filter((id) => tokenizer.id_to_token(id) !== undefined);
      return known.length === 0 ? "" : tokenizer.decode(known, { clean_up_tokenization_spaces: false });
    },

    idOf: (token) => tokenizer.token_to_id(token),
    isSpecial: (id) => special.includes(tokenizer.id_to_token(id) ?? ""),
  };
}

const utf8 = (text: string) => new TextEncoder().encode(text);

/** GPT-2 spells a printable byte as itself, and the others, in order, as the characters from U+0100 on. */
const UNPRINTABLE = [...Array(256).keys()].filter((byte) => byte <= 32 || (byte >= 127 && byte <= 160) || byte === 173);

function byteLevelBytes(token: string): Uint8Array {
  return Uint8Array.from(token, (character) => UNPRINTABLE[character.charCodeAt(0) - 256] ?? character.charCodeAt(0));
}

/** SentencePiece spells a space as ▁, and a lone byte as <0x0A>. */
function sentencePieceBytes(token: string): Uint8Array {
  return /^<0x[0-9A-F]{2}>$/.test(token) ? Uint8Array.of(Number(token.slice(1, -1))) : utf8(token.replaceAll("▁", " "));
}

function openTokenizer(definition: object, config: object): Tokenizer {
  try {
    return new Tokenizer(definition, config);
  } catch (cause) {
    const problem = `This model's tokenizer.json cannot be used (${failureOf(cause).message}).`;
    throw new AglError("AGL_UNSUPPORTED", `${problem} Download it again, or choose another model.`, { cause });
  }
}
