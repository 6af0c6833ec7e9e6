// A chat template takes the whole chat, so rendering every turn of an episode costs the square of its length. But what
// new messages add to a prompt can be read off an excerpt: the chat with most of its middle left out. A template is a
// program and may do anything, so an excerpt is believed only while it is seen to agree with the whole.
import type { Chat, ChatMessage, Sampler, Tokens } from "@agl/types";
import { commonLength, isSameJson } from "@agl/types/internal";

/** Leaving out fewer messages saves less than the excerpt's second rendering costs. */
const MIN_OMITTED = 8;
/** The tokens that open a reply, which the reply may replace. A change that reaches further back rewrites the past. */
const MAX_REPLACED = 32;

/** A chat with the template's ids for it. */
export interface Encoded {
  chat: Chat;
  /** Not a plain array, which at this length is many times slower to copy and to collect. An image's ids need 53 bits. */
  ids: Float64Array;
  /** How many messages it had when it was last rendered whole. */
  checkedAt: number;
  /** The ids of the messages before the first reply, which open every excerpt. */
  head?: Tokens;
}

/** Samplers whose template was found to write an excerpt otherwise than the whole. */
const unpredictable = new WeakSet<Sampler>();

/** Encodes chats that begin with all of `earlier`'s messages. Without `earlier`, it renders them whole. */
export function encoderAfter(sampler: Sampler, earlier: Encoded | undefined) {
  /** By where the excerpt resumes. */
  const excerpts = new Map<number, Promise<Tokens>>();

  async function predict(chat: Chat, generationPrompt: boolean): Promise<Float64Array | undefined> {
    if (!earlier || unpredictable.has(sampler)) return undefined;
    const past = earlier.chat.messages;
    if (chat.messages.length < past.length) return undefined;
    const from = past.findIndex(isReply);
    const to = startOfExcerpt(past, chat.messages.slice(past.length));
    if (to - from < MIN_OMITTED || !isSameJson({ ...chat, messages: [] }, { ...earlier.chat, messages: [] })) return;
    const excerpt = (whole: Chat) => ({ ...whole, messages: whole.messages.toSpliced(from, to - from) });
    earlier.head ??= await sampler.encodeChat({ ...chat, messages: past.slice(0, from) }, { generationPrompt: false });
    const known = excerpts.get(to) ?? sampler.encodeChat(excerpt(earlier.chat));
    excerpts.set(to, known);
    const [before, after] = await Promise.all([known, sampler.encodeChat(excerpt(chat), { generationPrompt })]);
    return extend(earlier.ids, commonLength(earlier.head, before), before, after);
  }

  return async (chat: Chat, generationPrompt: boolean): Promise<Encoded> => {
    // A template that refuses an excerpt may still take the whole.
    const predicted = await predict(chat, generationPrompt).catch(() => undefined);
    const { length } = chat.messages;
    // Checking each time that the chat has doubled keeps the cost linear.
    if (predicted && earlier && length < 2 * earlier.checkedAt) return { ...earlier, chat, ids: predicted };
    const ids = new Float64Array(await sampler.encodeChat(chat, { generationPrompt }));
    if (predicted && !bytesOf(predicted).equals(bytesOf(ids))) unpredictable.add(sampler);
    return { chat, ids, checkedAt: length };
  };
}

const isReply = ({ role }: ChatMessage) => role === "assistant";

/**
 * A template rewrites the past when a certain role speaks, as Qwen3's drops reasoning once the user does. It has
 * already done so to all that came before that role last spoke, so the excerpt reaches back to the reply before then.
 */
function startOfExcerpt(past: ChatMessage[], added: ChatMessage[]): number {
  const lastSpoke = added.map(({ role }) => past.findLastIndex((message) => message.role === role));
  const earliest = lastSpoke.reduce((a, b) => Math.min(a, b), past.length);
  return past.findLastIndex((message, index) => index <= earliest && isReply(message));
}

/** Does to `whole` what turned its excerpt `before` into `after`, if that only added to the end. */
function extend(whole: Float64Array, seam: number, before: Tokens, after: Tokens): Float64Array | undefined {
  const omitted = whole.length - before.length;
  // A template that numbers its turns writes the end of the excerpt otherwise than the end of the whole.
  const isExcerpt = before.every((id, index) => id === whole[index < seam ? index : index + omitted]);
  const kept = commonLength(before, after);
  if (!isExcerpt || kept < Math.max(seam, before.length - MAX_REPLACED)) return undefined;
  return append(whole.subarray(0, kept + omitted), after.slice(kept));
}

/** How many ids of a buffer are in use. They never change, so a conversation's prompts can all be views of one. */
const filled = new WeakMap<ArrayBufferLike, number>();

function append(ids: Float64Array, added: Tokens): Float64Array {
  const [start, end] = [ids.length, ids.length + added.length];
  let room = new Float64Array(ids.buffer);
  let used = filled.get(room.buffer) ?? room.length;
  if (end > room.length || added.some((id, index) => start + index < used && id !== room[start + index])) {
    [room, used] = [new Float64Array(2 * end), start];
    room.set(ids);
  }
  room.set(added, start);
  filled.set(room.buffer, Math.max(used, end));
  return room.subarray(0, end);
}

/** The first `count` ids, for Node's own routines to copy, compare and hash. */
export function bytesOf(ids: Float64Array, count = ids.length): Buffer {
  return Buffer.from(ids.buffer, ids.byteOffset, ids.BYTES_PER_ELEMENT * Math.min(count, ids.length));
}
