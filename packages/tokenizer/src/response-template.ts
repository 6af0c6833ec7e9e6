// transformers' `response_template`, the inverse of a chat template. It names the fields of a message, and gives for
// each the marks around it and how to read what lies between. One field may have no opening mark, and takes the rest.
import type { Tool } from "@agl/types";
import { z } from "zod";
import { attempt, callList, type Dict, literal, loads, toPython, type Value } from "./python.js";

export const escapeRegExp = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** A pattern for the longest of the literals, which matches nothing when there are none. */
export function anyOf(literals: string[]): string {
  return (
    literals
      .toSorted((a, b) => b.length - a.length)
      .map(escapeRegExp)
      .join("|") || "(?!)"
  );
}

const END = "(?![^])";
const SPELLINGS: Record<string, string> = { "(?P<": "(?<", "\\A": "^", "\\Z": END, $: `(?=\\n?${END})` };

/** One of Python's, in which a dot matches a line break too. Escapes and character classes are passed over whole. */
const patternSchema = z.string().transform((pattern, context) => {
  const source = pattern.replace(/\\.|\[(?:\\.|[^\]\\])+\]|\(\?P<|\$/gs, (part) => SPELLINGS[part] ?? part);
  const compiled = attempt(() => new RegExp(source, "gs"));
  if (!compiled) context.addIssue(`JavaScript cannot run the pattern ${pattern}`);
  return compiled ?? z.NEVER;
});
const literalsSchema = z
  .union([z.string().min(1), z.array(z.string().min(1)).min(1)])
  .transform((literals) => new RegExp(anyOf([literals].flat()), "g"));

const kindSchema = z
  .enum(["text", "int", "float", "bool", "json", "xml-inline", "kv-lines", "python-call-list"])
  .default("text");

const plainOptions = {
  strip: z.boolean().default(true),
  unquoted_keys: z.boolean().optional(),
  string_delims: z.array(z.tuple([z.string(), z.string()])).default([]),
  // AGL's own, for OLMo 3: a list of calls with line breaks in place of its brackets and commas.
  one_a_line: z.boolean().optional(),
  allow_non_json: z.boolean().optional(),
  line_sep: z.string().default("\n"),
  kv_sep: z.string().default(":"),
};
const valueParserSchema = z.object({ name: kindSchema, args: z.strictObject(plainOptions).prefault({}) });
const optionsSchema = z.strictObject({
  ...plainOptions,
  tag_pattern: patternSchema.optional(),
  merge_duplicates: z.boolean().optional(),
  value_parser: valueParserSchema.optional(),
  value_parser_by: z.object({ group: z.string(), parsers: z.record(z.string(), valueParserSchema) }).optional(),
});
type Options = z.output<typeof optionsSchema>;

const fieldSchema = z
  .strictObject({
    open: literalsSchema.optional(),
    open_pattern: patternSchema.optional(),
    close: literalsSchema.optional(),
    close_pattern: patternSchema.optional(),
    content: kindSchema,
    content_args: optionsSchema.prefault({}),
    repeats: z.boolean().optional(),
    join: z.string().nullish(),
    optional: z.boolean().default(true),
    transform: z.json().optional(),
    transform_each: z.boolean().optional(),
  })
  .transform((field) => ({
    ...field,
    open: field.open ?? field.open_pattern,
    close: field.close ?? field.close_pattern,
  }));
export type FieldSpec = z.input<typeof fieldSchema>;
type Field = z.output<typeof fieldSchema>;

export const responseTemplateSchema = z.strictObject({
  version: z.literal(1).optional(),
  defaults: z.record(z.string(), z.json()).default({}),
  start_anchor: literalsSchema.optional(),
  start_anchor_pattern: patternSchema.optional(),
  fields: z.record(z.string(), fieldSchema),
});
export type ResponseTemplate = z.output<typeof responseTemplateSchema>;

/** What a prompt has already written of the reply. Undefined if the template's anchor is not in it. */
export function afterAnchor(prompt: string, template: ResponseTemplate): string | undefined {
  const anchor = template.start_anchor ?? template.start_anchor_pattern;
  const last = anchor && [...prompt.matchAll(anchor)].at(-1);
  return last && prompt.slice(last.index + last[0].length);
}

function search(pattern: RegExp | undefined, text: string, from: number) {
  if (!pattern) return undefined;
  pattern.lastIndex = from;
  const match = pattern.exec(text);
  return match ? { start: match.index, end: pattern.lastIndex, groups: match.groups } : undefined;
}

/** The fields of a whole reply. Throws if one is malformed. `tools` give the types of arguments that come as text. */
export function parseResponse(text: string, { defaults, fields }: ResponseTemplate, tools: Tool[] = []): Dict {
  const message = toPython(defaults) as Dict;
  const named = Object.entries(fields);
  const rest = named.find(([, field]) => !field.open);

  function store([name, field]: [string, Field], body: string, groups?: object): void {
    const value = readField(body, field, toPython(groups ?? {}) as Dict);
    for (const call of [value].flat()) castArguments(call, field, tools);
    const earlier = message.get(name);
    if (typeof field.join === "string") message.set(name, earlier == null ? value : `${earlier}${field.join}${value}`);
    else message.set(name, field.repeats ? [...((earlier ?? []) as Value[]), value] : value);
  }

  for (let at = 0; at < text.length; ) {
    // The next mark opens a field, or closes the rest. Of two that start together, the longer wins.
    const [next] = named
      .flatMap((entry) => {
        const mark = search(entry[1].open ?? entry[1].close, text, at);
        return mark ? { ...mark, entry } : [];
      })
      .sort((a, b) => a.start - b.start || b.end - a.end || Number(a.entry === rest) - Number(b.entry === rest));
    const before = text.slice(at, next?.start);
    if (rest && before) store(rest, before, next?.entry === rest ? next.groups : undefined);
    if (!next) break;
    const close = next.entry === rest ? next : search(next.entry[1].close, text, next.end);
    if (next.entry !== rest)
      store(next.entry, text.slice(next.end, close?.start), { ...next.groups, ...close?.groups });
    if (!close || close.end === at) break;
    at = close.end;
  }

  const missing = named.find(([name, field]) => !field.optional && !message.has(name));
  if (missing) throw new Error(`the reply has no ${missing[0]}`);
  return message;
}

function readField(body: string, field: Field, groups: Dict): Value {
  const content = readContent(body, field.content, field.content_args);
  const { transform } = field;
  if (transform === undefined) return content;
  if (!field.transform_each) return fill(toPython(transform), groups.set("content", content));
  return (content as Dict[]).map((member) => fill(toPython(transform), new Map([...groups, ...member])));
}

/** Replaces each string of the form `{name}` or `{name.key}`. */
function fill(shape: Value, scope: Dict): Value {
  if (Array.isArray(shape)) return shape.map((part) => fill(part, scope));
  if (shape instanceof Map) return new Map([...shape].map(([key, part]) => [key, fill(part, scope)]));
  const path = typeof shape === "string" && /^\{([\w.]+)\}$/.exec(shape)?.[1];
  if (!path) return shape;
  const value = path.split(".").reduce<Value>((owner, key) => (owner as Dict).get(key), scope);
  if (value === undefined) throw new Error(`the reply has no ${path}`);
  return value;
}

function readContent(raw: string, kind: Field["content"], options: Options): Value {
  const trim = (text: string) => (options.strip ? text.trim() : text);
  const readValue = (text: string, parser = options.value_parser) =>
    parser ? readContent(text, parser.name, parser.args) : text;
  switch (kind) {
    case "text":
      return trim(raw);
    case "int":
      return BigInt(raw);
    case "float":
      return z.number().parse(Number(raw));
    case "bool":
      return ["true", "1"].includes(trim(raw).toLowerCase());
    case "json": {
      const read = () => loads(asJson(raw, options));
      const value = options.allow_non_json ? attempt(read) : read();
      return value === undefined ? trim(raw) : value;
    }
    case "python-call-list":
      return callList(options.one_a_line ? `[${raw.trim().replace(/\n\s*/g, ",")}]` : raw);
    case "kv-lines": {
      const lines = raw.split(options.line_sep).map((line) => trim(line).split(options.kv_sep));
      const pairs = lines.filter((parts) => parts.length > 1);
      return new Map(pairs.map(([key = "", ...value]) => [trim(key), readValue(trim(value.join(options.kv_sep)))]));
    }
    case "xml-inline": {
      const by = options.value_parser_by;
      const found = new Map<string, Value[]>();
      for (const { groups = {} } of raw.matchAll(options.tag_pattern as RegExp)) {
        const { key = "", value = "" } = groups;
        found.set(key, [...(found.get(key) ?? []), readValue(value, by?.parsers[groups[by.group] ?? ""])]);
      }
      const merge = (values: Value[]) => (options.merge_duplicates && values.length > 1 ? values : values.at(-1));
      return new Map([...found].map(([key, values]) => [key, merge(values)]));
    }
  }
}

/** Respells a dialect that has marks of its own around strings, or bare keys. */
function asJson(text: string, { string_delims: delimiters, unquoted_keys: hasBareKeys }: Options): string {
  let json = text;
  for (const [open, close] of delimiters) {
    const string = new RegExp(`${escapeRegExp(open)}(.*?)${escapeRegExp(close)}`, "gs");
    json = json.replace(string, (_, inner) => JSON.stringify(inner));
  }
  const stringOrKey = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<=[{,])\s*([\p{L}\p{N}_$-]+)\s*:/gu;
  return hasBareKeys ? json.replace(stringOrKey, (whole, key) => (key ? `"${key}":` : whole)) : json;
}

/** Gives each argument that came as text the type that its tool declares. */
function castArguments(call: Value, { content: kind, content_args: options }: Field, tools: Tool[]): void {
  const called = call instanceof Map && call.get("function");
  const args = called instanceof Map && called.get("arguments");
  // JSON and Python say for themselves what is a string, and vLLM takes their word.
  if (!(args instanceof Map) || kind === "json" || kind === "python-call-list" || options.value_parser_by) return;
  const tool = tools.find(({ function: { name } }) => name === (called as Dict).get("name"));
  const properties = Object(tool?.function.parameters?.properties);
  for (const [key, text] of args) {
    if (typeof text !== "string") continue;
    const casts = typesOf(properties[key]).map((type) => cast(text, type));
    const value = casts.find((candidate) => candidate !== undefined);
    if (value !== undefined) args.set(key, value);
  }
}

function typesOf(schema: unknown): unknown[] {
  const { type = [], anyOf: any = [], oneOf: one = [], nullable } = Object(schema);
  return [type, [any, one].flat().flatMap(typesOf), nullable ? "null" : []].flat();
}

/** Undefined if the text is not of that type. */
function cast(text: string, type: unknown): Value {
  const value = attempt(() => literal(text));
  if (type === "integer" && typeof value === "number" && Number.isInteger(value)) return BigInt(value);
  if (type === "boolean" && (value === 0n || value === 1n)) return value === 1n;
  const fits: Record<string, boolean> = {
    integer: typeof value === "bigint",
    number: typeof value === "bigint" || typeof value === "number",
    boolean: typeof value === "boolean",
    null: value === null,
    object: value instanceof Map,
    array: Array.isArray(value),
  };
  return fits[String(type)] === true ? value : undefined;
}
