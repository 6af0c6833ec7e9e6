// Chat templates and response templates are defined by what Python does with them, so both work on Python's values.
// JavaScript's would change what a model wrote: 1.0 becomes 1, long integers lose digits, and keys that look like
// numbers move to the front.
import { MAX_JSON_DEPTH } from "@agl/types/internal";

/** An int is a bigint and a float is a number. A tuple is a frozen array, and `undefined` is Jinja's Undefined. */
export type Value = undefined | null | boolean | bigint | number | string | Value[] | Dict | Callable;
export type Dict = Map<string, Value>;
export type Callable = (args: Value[], keywords: Dict) => Value;

/** Undefined members are left out, and a Map is taken to be a dict already. `text` is applied to every other string and key. */
export function toPython(value: unknown, text = (string: string) => string): Value {
  if (typeof value === "string") return text(value);
  if (typeof value === "number") return Number.isInteger(value) && Math.abs(value) < 1e21 ? BigInt(value) : value;
  if (typeof value !== "object" || value === null || value instanceof Map) return value as Value;
  if (Array.isArray(value)) return value.map((item) => toPython(item, text));
  const dict: Dict = new Map();
  for (const [key, member] of Object.entries(value)) {
    if (member !== undefined) dict.set(text(key), toPython(member, text));
  }
  return dict;
}

export const tuple = (...items: Value[]) => Object.freeze(items) as Value[];

export function isTrue(value: Value): boolean {
  return Array.isArray(value) ? value.length > 0 : value instanceof Map ? value.size > 0 : Boolean(value);
}

export const isNumeric = (value: Value) =>
  typeof value === "bigint" || typeof value === "number" || typeof value === "boolean";

export function equals(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (typeof a !== typeof b) return isNumeric(a) && isNumeric(b) && Number(a) === Number(b);
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, i) => equals(item, b[i]));
  if (!(a instanceof Map && b instanceof Map)) return false;
  return a.size === b.size && [...a].every(([key, member]) => equals(member, b.get(key)));
}

export function compare(a: Value, b: Value): number {
  if (isNumeric(a) && isNumeric(b)) return Number(a) - Number(b);
  if (typeof a === "string" && typeof b === "string") return Buffer.compare(Buffer.from(a), Buffer.from(b));
  throw new Error(`cannot compare ${repr(a)} with ${repr(b)}`);
}

export function str(value: Value): string {
  return typeof value === "string" ? value : value === undefined ? "" : repr(value);
}

const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", "\\": "\\\\", "'": "\\'" };
const hex = (code: number, digits: number) => code.toString(16).padStart(digits, "0");

// The two patterns that escape characters spare U+FDD0, the mark with which the vocabulary quotes special tokens.
const UNPRINTABLE = /['\\]|(?![ \uFDD0])[\p{C}\p{Z}]/gu;
const NOT_ASCII = /(?!\uFDD0)[\u0080-\uffff]/g;

export function repr(value: Value): string {
  if (typeof value === "string") {
    const quote = value.includes("'") && !value.includes('"') ? '"' : "'";
    const escaped = value.replace(UNPRINTABLE, (character) => {
      if (character === "'" && quote === '"') return character;
      const code = character.codePointAt(0) as number;
      const numbered = code < 0x100 ? `x${hex(code, 2)}` : code < 0x10000 ? `u${hex(code, 4)}` : `U${hex(code, 8)}`;
      return ESCAPES[character] ?? `\\${numbered}`;
    });
    return quote + escaped + quote;
  }
  if (typeof value === "number") return floatText(value);
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "function") throw new Error("cannot write a function");
  if (value instanceof Map) return `{${[...value].map(([key, item]) => `${repr(key)}: ${repr(item)}`).join(", ")}}`;
  if (!Array.isArray(value)) return value === null ? "None" : String(value);
  const items = value.map(repr).join(", ");
  return Object.isFrozen(value) ? `(${items}${value.length === 1 ? "," : ""})` : `[${items}]`;
}

function floatText(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e16 || (size > 0 && size < 1e-4)) return value.toExponential().replace(/e([+-])(\d)$/, "e$10$2");
  return Object.is(value, -0) ? "-0.0" : Number.isInteger(value) ? `${value}.0` : String(value);
}

interface JsonStyle {
  indent?: string;
  separators?: string[];
  sortKeys?: boolean;
  ensureAscii?: boolean;
}

/** `json.dumps`, which leaves characters as they are unless `ensureAscii` is set. */
export function dumps(root: Value, { indent, separators, sortKeys, ensureAscii }: JsonStyle = {}): string {
  const [comma, colon] = separators ?? [indent === undefined ? ", " : ",", ": "];
  function write(value: Value, margin: string): string {
    if (value === undefined || typeof value === "function") throw new Error("cannot write an undefined value as JSON");
    if (typeof value === "bigint" || typeof value === "number") return repr(value);
    if (typeof value !== "object" || value === null) return JSON.stringify(value);
    const inner = margin + (indent ?? "");
    const enclose = (open: string, items: string[], close: string) =>
      items.length === 0 ? open + close : open + inner + items.join(comma + inner) + margin + close;
    if (Array.isArray(value))
      return enclose(
        "[",
        value.map((item) => write(item, inner)),
        "]",
      );
    const keys = sortKeys ? [...value.keys()].sort(compare) : [...value.keys()];
    return enclose(
      "{",
      keys.map((key) => JSON.stringify(key) + colon + write(value.get(key), inner)),
      "}",
    );
  }
  const text = write(root, indent === undefined ? "" : "\n");
  return ensureAscii ? text.replace(NOT_ASCII, (character) => `\\u${hex(character.charCodeAt(0), 4)}`) : text;
}

/** `json.loads`. `text` is applied to every string and key. */
export function loads(json: string, text?: (string: string) => string): Value {
  JSON.parse(json); // The reader below takes more than JSON.
  return literal(json, text);
}

/** One value in JSON's spelling or in Python's. */
export function literal(source: string, text?: (string: string) => string): Value {
  const reader = createReader(source, text);
  return reader.last(reader.value(0));
}

/** `[f(a=1), g()]`, as a list of dicts with a `name` and `arguments`. */
export function callList(source: string): Value {
  const { expect, items, name, value, last } = createReader(source);
  const argument = (): [string, Value] => [name("="), value(1)];
  const call = () => new Map<string, Value>().set("name", name("(")).set("arguments", new Map(items(")", argument)));
  expect("[");
  return last(items("]", call));
}

const LEXEME = /"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|[\w.+-]+|\S/gs;
const NUMBER = /^-?(?:0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
const CONSTANTS = new Map(
  Object.entries({ true: true, True: true, false: false, False: false, null: null, None: null }),
);

function createReader(source: string, text = (string: string) => string) {
  const lexemes = source.match(LEXEME) ?? [];
  let at = 0;
  const unexpected = (lexeme = "the end") => new SyntaxError(`did not expect ${lexeme.slice(0, 40)}`);

  function expect(mark: string): void {
    if (lexemes[at] !== mark) throw unexpected(lexemes[at]);
    at++;
  }

  function items<T>(close: string, item: () => T): T[] {
    const found: T[] = [];
    while (lexemes[at] !== close) {
      if (found.length > 0) expect(",");
      found.push(item());
    }
    at++;
    return found;
  }

  function name(then: string): string {
    const lexeme = lexemes[at++] ?? "";
    if (!/^[A-Za-z_][\w.-]*$/.test(lexeme)) throw unexpected(lexeme);
    expect(then);
    return lexeme;
  }

  function string(lexeme = ""): string {
    if (!/^["']./s.test(lexeme)) throw unexpected(lexeme);
    const asJson = (part: string) => (part === '"' ? '\\"' : part === "\\'" ? "'" : part);
    return text(JSON.parse(`"${lexeme.slice(1, -1).replace(/\\.|"/gs, asJson)}"`));
  }

  function member(depth: number): [string, Value] {
    const key = string(lexemes[at++]);
    expect(":");
    return [key, value(depth)];
  }

  function value(depth: number): Value {
    const lexeme = lexemes[at++] ?? "";
    // Half the limit on records, so that a request which quotes this value back is still accepted.
    if (depth > MAX_JSON_DEPTH / 2) throw new SyntaxError("nests too deeply");
    if (lexeme === "[") return items("]", () => value(depth + 1));
    if (lexeme === "{") return new Map(items("}", () => member(depth + 1)));
    if (CONSTANTS.has(lexeme)) return CONSTANTS.get(lexeme);
    const [number, fraction, exponent] = NUMBER.exec(lexeme) ?? [];
    if (number === undefined) return string(lexeme);
    if (!Number.isFinite(Number(number))) throw unexpected(number);
    return fraction || exponent ? Number(number) : BigInt(number);
  }

  function last(read: Value): Value {
    if (at < lexemes.length) throw unexpected(lexemes[at]);
    return read;
  }

  return { expect, items, name, value, last };
}

/** What `read` gives, or undefined if it throws. */
export function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
