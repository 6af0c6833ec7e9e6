import type { Tokens } from "@agl/types";

/** A character has at most four bytes, and a token at least one. */
const MAX_TOKENS_A_CHARACTER = 4;

/** Gives the text that each next token adds. A token that ends inside a character adds none, until one completes it. */
export function createPiecer(decode: (tokens: Tokens) => string): (token: number) => string {
  // Some decoders drop a leading space, so each piece is decoded after the one before it.
  let previous: number[] = [];
  let pending: number[] = [];
  return (token) => {
    pending.push(token);
    const piece = decode([...previous, ...pending]).slice(decode(previous).length);
    if (piece.endsWith("\uFFFD") && pending.length < MAX_TOKENS_A_CHARACTER) return "";
    [previous, pending] = [pending, []];
    return piece;
  };
}
