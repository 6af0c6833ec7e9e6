// Each request of a conversation repeats the one before it. These cut that prefix from a JSON value, and put it back.
import { isObject } from "./json.js";

/**
 * What was cut from a value. For an array, how many items, and what from the item after them. For a string, how many
 * lines. For an object, what from each member.
 */
export type Prefix = [count: number, next?: Prefix] | { [key: string]: Prefix };

/** How many items two lists begin with that are the same JSON. */
export function commonLength(a: readonly unknown[], b: readonly unknown[]): number {
  const most = Math.min(a.length, b.length);
  let count = typeof a.at(0) === "number" ? identicalLength(a, b, most) : 0;
  while (count < most && isSameJson(a[count], b[count])) count++;
  return count;
}

/** Token ids have a loop of their own, which is several times quicker for never having seen an object. */
function identicalLength(a: readonly unknown[], b: readonly unknown[], most: number): number {
  for (let index = 0; index < most; index++) if (a[index] !== b[index]) return index;
  return most;
}

/** Unlike `isDeepStrictEqual` it minds the order of keys, which a prompt shows, and is quick on long chats. */
export function isSameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && commonLength(a, b) === a.length;
  if (!isObject(a) || !isObject(b)) return false;
  const keys = Object.keys(b);
  let at = 0;
  for (const key in a) if (key !== keys[at++] || !isSameJson(a[key], b[key])) return false;
  return at === keys.length;
}

/** `value` without what it repeats of `earlier`. `prefix` is unset if that is nothing. */
export function cutPrefix(value: unknown, earlier: unknown): { rest: unknown; prefix?: Prefix } {
  if (typeof value === "string" && typeof earlier === "string") {
    const lines = value.split("\n");
    const count = commonLength(lines.slice(0, -1), earlier.split("\n"));
    if (count > 0) return { rest: lines.slice(count).join("\n"), prefix: [count] };
  } else if (Array.isArray(value) && Array.isArray(earlier)) {
    const count = commonLength(value, earlier);
    const next = cutPrefix(value[count], earlier[count]);
    if (next.prefix) return { rest: [next.rest, ...value.slice(count + 1)], prefix: [count, next.prefix] };
    if (count > 0) return { rest: value.slice(count), prefix: [count] };
  } else if (isObject(value) && isObject(earlier)) {
    const members = Object.entries(value).map(([key, member]) => ({ key, ...cutPrefix(member, own(earlier, key)) }));
    const prefixes = members.flatMap(({ key, prefix }) => (prefix ? [[key, prefix] as const] : []));
    const rest = Object.fromEntries(members.map(({ key, rest }) => [key, rest]));
    if (prefixes.length > 0) return { rest, prefix: Object.fromEntries(prefixes) };
  }
  return { rest: value };
}

/** The inverse of `cutPrefix`. The result shares objects with `earlier`. */
export function restorePrefix(rest: unknown, prefix: Prefix | undefined, earlier: unknown): unknown {
  if (Array.isArray(prefix)) {
    const [count, next] = prefix;
    if (typeof earlier === "string") return [...earlier.split("\n", count), rest].join("\n");
    if (!Array.isArray(earlier) || !Array.isArray(rest)) return rest;
    const head = count === earlier.length ? earlier : earlier.slice(0, count);
    return head.concat(next ? rest.with(0, restorePrefix(rest[0], next, earlier[count])) : rest);
  }
  if (!prefix || !isObject(rest) || !isObject(earlier)) return rest;
  const restored = (key: string) => restorePrefix(rest[key], own(prefix, key), earlier[key]);
  return Object.fromEntries(Object.keys(rest).map((key) => [key, restored(key)]));
}

const own = <Value>(object: Record<string, Value>, key: string) =>
  Object.hasOwn(object, key) ? object[key] : undefined;

/** Where `mark` occurs, or else where the text ends with the beginning of it. */
export function earliestStart(text: string, mark: string): number {
  const whole = text.indexOf(mark);
  if (whole >= 0) return whole;
  let at = Math.max(0, text.length - mark.length + 1);
  while (!mark.startsWith(text.slice(at))) at++;
  return at;
}
