import { createHash, type Hash } from "node:crypto";
import { crc32 } from "node:zlib";
import type { Chat, ChatMessage, Sampler, Tokens } from "@agl/types";
import { extendKey } from "@agl/utils/internal";
import { Conversations } from "../conversations.js";
import { recent } from "../sessions.js";
import { bytesOf, type Encoded, encoderAfter } from "./excerpt.js";

// An agent sends its conversation back as text, and text seldom encodes to the ids that were sampled: a model may
// split a word in an unusual way, and SDKs respace tool arguments and drop reasoning. Each turn would then be a
// training row of its own. So an attempt's replies are remembered, and put back into later prompts as sampled.

export interface Prompt {
  tokens: Tokens;
  /** Identifies the tokens. */
  digest: string;
  /** Takes a reply that ran to its end token. */
  remember?(reply: ChatMessage, sampled: Tokens): void;
}

interface Turn {
  reply: ChatMessage;
  /** The turn that this one's prompt extended. Keeping only what each adds makes memory linear in a chat's length. */
  parent: Turn | undefined;
  /** The rest of the prompt, and then the sampled tokens. */
  added: Tokens;
  /** Of all the tokens up to here. */
  hashed: Hash;
  /** Identifies the template's own ids for the prompt, less the last, which can fuse with the reply's first. */
  opening: { length: number; checksum: number };
}

/** What a message of a request turned out to be. */
interface Known {
  /** Identifies the conversation up to and including it. */
  key: string;
  /** Set if it is a reply that the agent has sent back. */
  turn: Turn | undefined;
}

export function createHistory(sampler: Sampler): { encode(chat: Chat): Promise<Prompt> } {
  /** By the key of the reply. */
  const turns = recent<Turn>();
  const conversations = new Conversations<{ known: Known[]; encoded: Encoded }>();

  return {
    async encode(chat) {
      const { earlier, common, keep } = conversations.find(chat.messages);
      const known = earlier?.known.slice(0, common) ?? [];
      const messages = earlier?.encoded.chat.messages.slice(0, common) ?? [];
      for (const echo of chat.messages.slice(common)) {
        const key = extendKey(known.at(-1)?.key ?? "", echo);
        const turn = turns.get(key);
        known.push({ key, turn });
        messages.push(restored(echo, turn));
      }
      const encode = encoderAfter(sampler, common === earlier?.known.length ? earlier.encoded : undefined);
      const encoded = await encode({ ...chat, messages }, true);
      keep({ known, encoded });

      const templated = encoded.ids;
      const at = known.findLastIndex(({ turn }) => turn);
      const latest = known[at]?.turn;
      const past = async () => (await encode({ ...chat, messages: messages.slice(0, at + 1) }, false)).ids;
      const rest = latest && (await tokensAfter(latest, past, templated));
      const parent = rest && latest;
      const fresh = plain(rest ?? templated);
      const hashed = hashOf(fresh, parent?.hashed);
      return {
        tokens: tokensThrough(parent, fresh),
        digest: hashed.copy().digest("base64"),
        remember(reply, sampled) {
          const length = templated.length - 1;
          const { length: start, checksum } = parent?.opening ?? { length: 0, checksum: 0 };
          const opening = { length, checksum: crc32(bytesOf(templated.subarray(start, length)), checksum) };
          const key = extendKey(known.at(-1)?.key ?? "", reply);
          turns.set(key, { reply, parent, added: fresh.concat(sampled), hashed: hashOf(sampled, hashed), opening });
        },
      };
    },
  };
}

/**
 * What follows a turn's end token in `templated`, given the template's ids for the chat that ends with that turn.
 * Undefined if the template writes the past differently by now, as those that drop old reasoning do.
 */
async function tokensAfter({ added, opening }: Turn, past: () => Promise<Float64Array>, templated: Float64Array) {
  if (crc32(bytesOf(templated, opening.length)) !== opening.checksum) return undefined;
  const closed = await past();
  const end = closed.lastIndexOf(added.at(-1) ?? -1) + 1;
  const unchanged = end > opening.length && bytesOf(closed, end).equals(bytesOf(templated, end));
  return unchanged ? templated.subarray(end) : undefined;
}

/** `Array.from` takes ten times as long. */
function plain(ids: Float64Array): Tokens {
  const tokens = new Array<number>(ids.length);
  for (let index = 0; index < ids.length; index++) tokens[index] = ids[index] as number;
  return tokens;
}

/** Seeds derive from this, so a change to it changes what every run samples. */
function hashOf(tokens: Tokens, before?: Hash): Hash {
  // Each id is one word, or two if it needs more: the high one goes first, as a negative number, which no id is.
  const isWide = (id: number) => id >= 2 ** 31;
  const words = tokens.some(isWide) ? tokens.flatMap((id) => (isWide(id) ? [~(id / 2 ** 31), id] : id)) : tokens;
  return (before?.copy() ?? createHash("sha256")).update(new Int32Array(words));
}

export const promptOf = (tokens: Tokens): Prompt => ({ tokens, digest: hashOf(tokens).digest("base64") });

function tokensThrough(last: Turn | undefined, rest: Tokens): Tokens {
  const parts = [rest];
  for (let turn = last; turn; turn = turn.parent) parts.push(turn.added);
  return ([] as Tokens).concat(...parts.reverse());
}

/** The reply as the model wrote it. It keeps the agent's call ids, which the tool results refer to. */
function restored(echo: ChatMessage, turn: Turn | undefined): ChatMessage {
  if (!turn) return echo;
  const calls = turn.reply.tool_calls?.map((call, index) => ({ ...call, id: echo.tool_calls?.[index]?.id ?? call.id }));
  return { ...echo, ...turn.reply, ...(calls && { tool_calls: calls }) };
}
