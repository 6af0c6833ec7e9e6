// A set of token ids in the form that is stored and sent: a bit for each id, lowest first, deflated, in base64.
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { AglError, type TokenSet } from "@agl/types";
import { LRUCache } from "lru-cache";

/** A grammar passes through the same few sets again and again. */
const CACHED_SETS = 1024;
const packed = new LRUCache<string, TokenSet>({ max: CACHED_SETS });
const unpacked = new LRUCache<TokenSet, Uint8Array>({ max: CACHED_SETS });
/** Room for a vocabulary of eight million. */
const MAX_BYTES = 2 ** 20;

export function packBits(bits: Uint8Array): TokenSet {
  const key = Buffer.from(bits.buffer, bits.byteOffset, bits.length).toString("latin1");
  const set = packed.get(key) ?? deflateRawSync(bits).toString("base64");
  packed.set(key, set);
  unpacked.set(set, bits);
  return set;
}

/** Do not change the result. Ids past its end are not in the set. */
export function bitsOf(set: TokenSet): Uint8Array {
  try {
    const bits = unpacked.get(set) ?? inflateRawSync(Buffer.from(set, "base64"), { maxOutputLength: MAX_BYTES });
    unpacked.set(set, bits);
    return bits;
  } catch (cause) {
    throw new AglError("AGL_INVALID_INPUT", "`allowed` holds no set of tokens. Take it from a sample.", { cause });
  }
}

export function tokenSet(tokens: Iterable<number>, vocabulary: number): TokenSet {
  const bits = new Uint8Array(Math.ceil(vocabulary / 8));
  for (const token of tokens) (bits[token >> 3] as number) |= 1 << (token & 7);
  return packBits(bits);
}

/** Its first `most` tokens, in order. */
export function tokensIn(set: TokenSet, most = Number.POSITIVE_INFINITY): number[] {
  const [bits, tokens] = [bitsOf(set), [] as number[]];
  for (let at = 0; at < bits.length && tokens.length < most; at++) {
    // Each round takes the lowest bit that is left.
    for (let byte = bits[at] as number; byte; byte &= byte - 1) tokens.push(8 * at + 31 - Math.clz32(byte & -byte));
  }
  return tokens.slice(0, most);
}

/** The one token in a set that leaves no choice. */
export function onlyToken(set: TokenSet): number | undefined {
  const [first, second] = tokensIn(set, 2);
  return second === undefined ? first : undefined;
}

export const allows = (set: TokenSet, token: number) => (((bitsOf(set)[token >> 3] ?? 0) >> (token & 7)) & 1) === 1;
