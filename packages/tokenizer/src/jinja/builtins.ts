// The filters, tests, methods and functions that chat templates use. Any other is refused by name.
import {
  type Callable,
  compare,
  type Dict,
  dumps,
  equals,
  isNumeric,
  isTrue,
  repr,
  str,
  tuple,
  type Value,
} from "../python.js";

/** The one kind of object whose members a template may set. */
export class Namespace extends Map<string, Value> {}

type Builtin<Self = Value> = (self: Self, args: Value[], keywords: Dict) => Value;
type Table<Self = Value> = Record<string, Builtin<Self>>;

/** Binds a call's arguments to these parameters, by position or by name. */
function taking<Self>(parameters: string, body: (self: Self, ...args: Value[]) => Value): Builtin<Self> {
  const names = parameters.split(" ").filter(Boolean);
  return (self, args, keywords) => {
    for (const key of keywords.keys()) if (!names.includes(key)) throw new Error(`the argument ${key} is unsupported`);
    if (args.length > names.length) throw new Error(`expected ${names.length} arguments at most`);
    return body(self, ...names.map((name, index) => (index < args.length ? args[index] : keywords.get(name))));
  };
}

export function builtin<Self>(table: Table<Self>, name: string): Builtin<Self> {
  if (Object.hasOwn(table, name)) return table[name] as Builtin<Self>;
  throw new Error(`\`${name}\` is unsupported`);
}

export function iterate(value: Value): Value[] {
  if (Array.isArray(value)) return value;
  if (value instanceof Map) return [...value.keys()];
  if (typeof value === "string" || value === undefined) return [...(value ?? "")];
  throw new Error(`${repr(value)} is not iterable`);
}

export function contains(whole: Value, part: Value): boolean {
  if (typeof whole !== "string") return iterate(whole).some((item) => equals(item, part));
  if (typeof part !== "string") throw new Error(`cannot look for ${repr(part)} in a string`);
  return whole.includes(part);
}

/** `owner[key]`, which falls back on a method of that name. */
export function item(owner: Value, key: Value): Value {
  if (owner === undefined) throw new Error(`cannot read ${repr(key)} of an undefined value`);
  if (typeof key === "string") return owner instanceof Map && owner.has(key) ? owner.get(key) : method(owner, key);
  const isIndexed = typeof key === "bigint" && (typeof owner === "string" || Array.isArray(owner));
  return isIndexed ? iterate(owner).at(Number(key)) : undefined;
}

export function method(owner: Value, name: string): Callable | undefined {
  const bind = <Self>(table: Table<Self>, self: Self): Callable | undefined =>
    Object.hasOwn(table, name) ? (args, keywords) => builtin(table, name)(self, args, keywords) : undefined;
  if (typeof owner === "string") return bind(STRING_METHODS, owner);
  return isMapping(owner) ? bind(DICT_METHODS, owner) : undefined;
}

const isMapping = (value: Value): value is Dict => value instanceof Map && !(value instanceof Namespace);
const isIterable = (value: Value) =>
  value === undefined || typeof value === "string" || Array.isArray(value) || isMapping(value);

function itemsOf(dict: Value): Value[][] {
  if (!isMapping(dict)) throw new Error(`${repr(dict)} has no items`);
  return [...dict].map(([key, value]) => tuple(key, value));
}

/** Python's whitespace, which differs from JavaScript's in a few characters. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python counts these as whitespace.
const SPACE = /[^\S\uFEFF]|[\x1c-\x1f\x85]/;

function strip(text: string, characters: Value, side?: "start" | "end"): string {
  const strips = (at: number) =>
    typeof characters === "string" ? characters.includes(text.charAt(at)) : SPACE.test(text.charAt(at));
  let [start, end] = [0, text.length];
  while (side !== "end" && start < end && strips(start)) start++;
  while (side !== "start" && start < end && strips(end - 1)) end--;
  return text.slice(start, end);
}

function split(text: string, separator: Value, most: Value): string[] {
  const limit = Number(most ?? -1);
  if (typeof separator !== "string" && limit >= 0) throw new Error("`maxsplit` without a separator is unsupported");
  if (typeof separator !== "string") return text.split(SPACE).filter(Boolean);
  const parts = text.split(separator);
  return limit < 0 || parts.length <= limit ? parts : [...parts.slice(0, limit), parts.slice(limit).join(separator)];
}

const capitalize = (text: string) => text.charAt(0).toUpperCase() + text.slice(1).toLowerCase();
const oneOrMany = (value: Value) => (Array.isArray(value) ? value : [value]).map(str);

const STRING_METHODS: Table<string> = {
  upper: (text) => text.toUpperCase(),
  lower: (text) => text.toLowerCase(),
  capitalize,
  title: (text) => text.replace(/\p{L}+/gu, capitalize),
  strip: taking("chars", (text, characters) => strip(text, characters)),
  lstrip: taking("chars", (text, characters) => strip(text, characters, "start")),
  rstrip: taking("chars", (text, characters) => strip(text, characters, "end")),
  startswith: taking("prefix", (text, prefix) => oneOrMany(prefix).some((start) => text.startsWith(start))),
  endswith: taking("suffix", (text, suffix) => oneOrMany(suffix).some((end) => text.endsWith(end))),
  split: taking("sep maxsplit", split),
  replace: taking("old new count", (text, old, by, count) => split(text, str(old), count).join(str(by))),
  join: taking("items", (text, items) => iterate(items).map(str).join(text)),
};

const DICT_METHODS: Table<Dict> = {
  get: (dict, [key, fallback = null]) => (dict.has(key as string) ? dict.get(key as string) : fallback),
  items: itemsOf,
  keys: iterate,
  values: (dict) => [...dict.values()],
};

const equalTo = taking("other", equals);

export const TESTS: Table = {
  defined: (value) => value !== undefined,
  undefined: (value) => value === undefined,
  none: (value) => value === null,
  true: (value) => value === true,
  false: (value) => value === false,
  boolean: (value) => typeof value === "boolean",
  integer: (value) => typeof value === "bigint",
  float: (value) => typeof value === "number",
  number: isNumeric,
  string: (value) => typeof value === "string",
  mapping: isMapping,
  iterable: isIterable,
  sequence: isIterable,
  callable: (value) => typeof value === "function",
  odd: (value) => Math.abs(Number(value)) % 2 === 1,
  even: (value) => Number(value) % 2 === 0,
  sameas: (value, [other]) => value === other,
  equalto: equalTo,
  eq: equalTo,
  "==": equalTo,
  ne: (value, [other]) => !equals(value, other),
  in: (value, [whole]) => contains(whole, value),
};

const along = (value: Value, path: Value) => (path == null ? value : str(path).split(".").reduce(item, value));
const caseless = (value: Value, isExact: Value) =>
  typeof value === "string" && !isExact ? value.toLowerCase() : value;

function sorted(items: Value[], keyOf: (item: Value) => Value, isExact: Value, reverse: Value): Value[] {
  const order = (a: Value, b: Value) => compare(caseless(keyOf(a), isExact), caseless(keyOf(b), isExact));
  return items.toSorted((a, b) => (reverse ? order(b, a) : order(a, b)));
}

/** `select` and `reject`, and their forms that take an attribute first. */
const selecting =
  (keep: boolean, hasPath: boolean): Builtin =>
  (items, args, keywords) => {
    const [path, test, ...rest] = hasPath ? args : [null, ...args];
    const passes = (value: Value) => isTrue(test ? builtin(TESTS, str(test))(value, rest, keywords) : value);
    return iterate(items ?? []).filter((member) => passes(along(member, path)) === keep);
  };

const mapAttribute = taking("attribute default", (items: Value, path, fallback) =>
  iterate(items ?? []).map((member) => (along(member, path) === undefined ? fallback : along(member, path))),
);

const onText =
  (name: string): Builtin =>
  (value, args, keywords) =>
    builtin(STRING_METHODS, name)(str(value), args, keywords);

const padding = (width: Value) => (typeof width === "string" ? width : " ".repeat(Number(width)));
const asNumber = (value: Value) =>
  isNumeric(value) || (typeof value === "string" && value) ? Number(value) : Number.NaN;

const orDefault = taking("default_value boolean", (value: Value, fallback = "", ifFalse = false) =>
  value === undefined || (ifFalse && !isTrue(value)) ? fallback : value,
);

export const FILTERS: Table = {
  ...Object.fromEntries(["upper", "lower", "capitalize", "title", "replace"].map((name) => [name, onText(name)])),
  trim: onText("strip"),
  string: str,
  safe: str,
  default: orDefault,
  d: orDefault,
  length: (value) => BigInt(iterate(value).length),
  count: (value) => BigInt(iterate(value).length),
  list: (value) => [...iterate(value)],
  first: (value) => iterate(value)[0],
  last: (value) => iterate(value).at(-1),
  items: (value) => (value === undefined ? [] : itemsOf(value)),
  reverse: (value) => (typeof value === "string" ? [...value].reverse().join("") : iterate(value).toReversed()),
  int: taking("default", (value, fallback = 0n) =>
    Number.isFinite(asNumber(value)) ? BigInt(Math.trunc(asNumber(value))) : fallback,
  ),
  float: taking("default", (value, fallback = 0) => (Number.isNaN(asNumber(value)) ? fallback : asNumber(value))),
  join: taking("d attribute", (items, separator, path) =>
    iterate(items)
      .map((member) => str(along(member, path)))
      .join(str(separator)),
  ),
  unique: taking("case_sensitive", (items, isExact) => {
    const keys = iterate(items).map((member) => caseless(member, isExact));
    return iterate(items).filter((_, index) => keys.findIndex((key) => equals(key, keys[index])) === index);
  }),
  sort: taking("reverse case_sensitive attribute", (items, reverse, isExact, path) =>
    sorted(iterate(items), (member) => along(member, path), isExact, reverse),
  ),
  dictsort: taking("case_sensitive by reverse", (dict, isExact, by, reverse) =>
    sorted(itemsOf(dict), (pair) => item(pair, by === "value" ? 1n : 0n), isExact, reverse),
  ),
  select: selecting(true, false),
  reject: selecting(false, false),
  selectattr: selecting(true, true),
  rejectattr: selecting(false, true),
  map: (items, [name, ...args], keywords) =>
    name === undefined
      ? mapAttribute(items, [], keywords)
      : iterate(items ?? []).map((member) => builtin(FILTERS, str(name))(member, args, keywords)),
  indent: taking("width first blank", (text, width = 4n, first = false, blank = false) => {
    const isIndented = (line: string, index: number) => (index === 0 ? first : line || blank);
    const lines = str(text).split("\n");
    return lines.map((line, index) => (isIndented(line, index) ? padding(width) + line : line)).join("\n");
  }),
  // transformers' own, which leaves HTML alone.
  tojson: taking("ensure_ascii indent separators sort_keys", (value, ensureAscii, indent, separators, sortKeys) =>
    dumps(value, {
      ensureAscii: isTrue(ensureAscii),
      indent: indent == null ? undefined : padding(indent),
      separators: separators ? iterate(separators).map(str) : undefined,
      sortKeys: isTrue(sortKeys),
    }),
  ),
};

/** As in Jinja's sandbox. */
const MAX_RANGE = 100_000;

export function range(start: number, stop: number, step: number): number[] {
  return Array.from({ length: Math.max(0, Math.ceil((stop - start) / step)) }, (_, index) => start + index * step);
}

const DATE_PARTS: Record<string, Intl.DateTimeFormatOptions> = {
  Y: { year: "numeric" },
  y: { year: "2-digit" },
  m: { month: "2-digit" },
  b: { month: "short" },
  B: { month: "long" },
  d: { day: "2-digit" },
  a: { weekday: "short" },
  A: { weekday: "long" },
  H: { hour: "2-digit", hourCycle: "h23" },
  M: { minute: "2-digit" },
  S: { second: "2-digit" },
};

const entriesOf = (source: Value) => (source instanceof Map ? source : (iterate(source) as [string, Value][]));

export const FUNCTIONS: Record<string, Callable> = {
  namespace: ([source], keywords) => new Namespace([...entriesOf(source), ...keywords]),
  dict: ([source], keywords) => new Map([...entriesOf(source), ...keywords]),
  range(args) {
    const [start = 0, stop = 0, step = 1] = (args.length === 1 ? [0, ...args] : args).map(Number);
    if ((stop - start) / step > MAX_RANGE) throw new Error(`a range is longer than ${MAX_RANGE}`);
    return range(start, stop, step).map(BigInt);
  },
  raise_exception([message]) {
    throw new Error(str(message));
  },
  strftime_now: ([format]) =>
    str(format).replace(/%(.)/g, (code, letter: string) => {
      if (!DATE_PARTS[letter]) throw new Error(`the date code ${code} is unsupported`);
      return new Date().toLocaleString("en-US", DATE_PARTS[letter]).padStart(2, "0");
    }),
};
