// JSON says more than a JavaScript value can hold: every digit of a 64-bit id, that 18.0 is a float, and that the key
// "2024" comes before "2023". Python's also has NaN and Infinity. What a value cannot hold is read into its spelling,
// so that a program can use the value, and whoever sent the text can be given back what they wrote.
import { randomUUID } from "node:crypto";
import { AglError, isObject } from "@agl/types";

/**
 * A number as it was written, or the spellings of an array's or object's members, each under its key with a colon in
 * front. An object whose keys JavaScript would reorder lists them all, with null for a member that needs no spelling.
 */
export type Spelling = string | { [key: `:${string}`]: Spelling | null };

export interface Exact<Value = unknown> {
  /** As from a task file: an integer past 2⁵³ is a string with all its digits, and NaN is null. Infinity is a string. */
  value: Value;
  /** Unset when `JSON.stringify(value)` says all that the text did. */
  spelling?: Spelling;
}

/** Starts the strings that carry such numbers and keys through `JSON.parse` and `JSON.stringify`. */
const MARK = `${randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}([^"]*)"(:?)`, "g");

/** Each takes four bytes to send and hundreds to hold. */
const MAX_SPELLINGS = 1_000_000;

const NUMBER = /^(?:NaN|-?Infinity|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$/;
const isIndex = (key: string) => /^(?:0|[1-9]\d*)$/.test(key);
const isLongInteger = (number: string) => /^-?\d+$/.test(number) && !Number.isSafeInteger(Number(number));
const printsAsWritten = (number: string) => JSON.stringify(Number(number)) === number;

/** Throws, as `JSON.parse` does, for text that is not JSON. `nan` is the value to give NaN. */
export function readJson(text: string, nan: null | "NaN" = null): Exact {
  let [marked, from, count] = ["", 0, 0];
  for (const { token, at } of oddities(text)) {
    if (++count > MAX_SPELLINGS) {
      const problem = `The JSON has more than ${MAX_SPELLINGS} numbers to keep as written, such as ${token.slice(0, 40)}.`;
      throw new AglError("AGL_TOO_LARGE", `${problem} Send less at a time.`);
    }
    marked += `${text.slice(from, at)}"${MARK}${token.replaceAll('"', "")}"`;
    from = at + token.length;
  }
  return from === 0 ? { value: JSON.parse(text) } : unmark(JSON.parse(marked + text.slice(from)), nan);
}

/** The first integer in a JSON text that would have other digits after `JSON.parse`. */
export function roundedInteger(text: string): string | undefined {
  for (const { token } of oddities(text)) if (isLongInteger(token) && !printsAsWritten(token)) return token;
  return undefined;
}

/** The numbers and quoted keys that need a spelling. Strings are skipped by hand, as a long one overflows a RegExp. */
function* oddities(text: string): Generator<{ token: string; at: number }> {
  const next = /"|NaN|-?Infinity|(?<![\d.eE+-])-?(?:\d+[.eE][\d.eE+-]*|\d{16,})/g;
  const colon = /\s*:/y;
  for (let match = next.exec(text); match; match = next.exec(text)) {
    const { 0: start, index: at } = match;
    if (start === '"') next.lastIndex = endOfString(text, at);
    if (start === '"' && !(text.charAt(at + 1) <= "9")) continue;
    const token = text.slice(at, next.lastIndex);
    colon.lastIndex = next.lastIndex;
    const isOdd = colon.test(text)
      ? start === '"' && isIndex(token.slice(1, -1))
      : NUMBER.test(token) && (isLongInteger(token) || !printsAsWritten(token));
    if (isOdd) yield { token, at };
  }
}

/** Just past the quote that closes the string which opens at `start`. */
function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return at + 1;
  }
  return text.length;
}

function unmark(marked: unknown, nan: unknown): Exact {
  if (typeof marked === "string" && marked.startsWith(MARK)) {
    const spelling = marked.slice(MARK.length);
    return { value: numberOf(spelling) ?? nan, spelling };
  }
  if (typeof marked !== "object" || marked === null) return { value: marked };
  const entries = Object.entries(marked);
  const reorders = entries.some(([key]) => key.startsWith(MARK));
  const members = entries.map(([key, member]) => ({ key: key.replace(MARK, ""), ...unmark(member, nan) }));
  const spelt = members.filter(({ spelling }) => reorders || spelling);
  if (spelt.length === 0) return { value: marked };
  return {
    value: Array.isArray(marked)
      ? members.map(({ value }) => value)
      : Object.fromEntries(members.map(({ key, value }) => [key, value])),
    spelling: Object.fromEntries(spelt.map(({ key, spelling }) => [`:${key}`, spelling ?? null])),
  };
}

function numberOf(spelling: string): number | string | null {
  if (spelling === "NaN") return null;
  // Adding 0 turns −0 into the 0 that it becomes in any store.
  return isLongInteger(spelling) || !Number.isFinite(Number(spelling)) ? spelling : Number(spelling) + 0;
}

/** The spelling of the member at the end of `path`. */
export function spellingAt(spelling: Spelling | undefined, ...path: (string | number)[]): Spelling | undefined {
  return path.reduce((outer, key) => (typeof outer === "object" && outer[`:${key}`]) || undefined, spelling);
}

/** The spelling of an object, from those of its members. */
export function spellingOf(members: Record<string, Spelling | undefined>): Spelling | undefined {
  const spelt = Object.entries(members).flatMap(([key, spelling]) => (spelling ? [[`:${key}`, spelling]] : []));
  return spelt.length > 0 ? Object.fromEntries(spelt) : undefined;
}

/**
 * A copy of `value` that `writeJson` writes with this spelling, wherever it is put. It is good for nothing else.
 * A spelling is ignored where the value is no longer the one that it was read with.
 */
export function respell<Value>(value: Value, spelling: Spelling | undefined): Value {
  if (!spelling) return value;
  if (typeof spelling === "string") {
    const isUnchanged = value === spelling || value === numberOf(spelling);
    return NUMBER.test(spelling) && isUnchanged ? ((MARK + spelling) as Value) : value;
  }
  if (Array.isArray(value)) return value.map((item, index) => respell(item, spellingAt(spelling, index))) as Value;
  if (!isObject(value)) return value;
  const spelt = Object.keys(spelling).map((key) => key.slice(1));
  const keys = new Set([...(spelt.some(isIndex) ? spelt : []), ...Object.keys(value)]);
  const members = [...keys]
    .filter((key) => Object.hasOwn(value, key))
    .map((key) => [isIndex(key) ? MARK + key : key, respell(value[key], spellingAt(spelling, key))]);
  return Object.fromEntries(members);
}

/** `JSON.stringify`, for a value in which `respell` made some parts. */
export function writeJson(value: unknown): string {
  const text = JSON.stringify(value);
  return text.includes(MARK) ? text.replace(MARKED, (_, token, colon) => (colon ? `"${token}":` : token)) : text;
}
