import type { Tokens } from "@agl/types";

/** The first of `values` that is a list of token ids and not empty. */
export function firstTokens(...values: unknown[]): Tokens {
  const isTokens = (value: unknown): value is Tokens =>
    Array.isArray(value) && value.length > 0 && value.every(Number.isInteger);
  return values.find(isTokens) ?? [];
}
