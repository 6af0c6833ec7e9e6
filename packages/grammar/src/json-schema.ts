// JSON Schema as a grammar. Whatever the grammar matches is valid, though not all that is valid matches: properties
// come in the schema's order, and there are no others. xgrammar's own conversion skips keywords in silence.
import type { CallSyntax } from "@agl/tokenizer";
import { AglError, isObject, type Json, type JsonObject } from "@agl/types";
import { ANY_TEXT, literal, oneOf, optional, type Rules, unenforceable } from "./ebnf.js";
import { numberWithin } from "./numbers.js";
import { matching, STRING_CHARACTER } from "./regex.js";

const MAX_DEPTH = 200;
const MAX_REFERENCES = 20_000;

/** Every keyword that asserts something and that a grammar cannot follow. Unknown ones are annotations. */
const REFUSED = [
  ...["not", "if", "multipleOf", "uniqueItems", "contains", "patternProperties", "minProperties", "maxProperties"],
  ...["dependencies", "dependentRequired", "dependentSchemas", "$dynamicRef", "$recursiveRef"],
  ...["unevaluatedItems", "unevaluatedProperties"],
];
/** These say nothing when they have this value. */
const IDLE: JsonObject = { uniqueItems: false, minProperties: 0, minLength: 0 };
const BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
/** A schema with no `type` is taken to mean the type whose keywords it has. */
const KEYWORDS = {
  object: ["properties", "required", "additionalProperties", "propertyNames"],
  array: ["items", "prefixItems", "additionalItems", "minItems", "maxItems"],
  string: ["minLength", "maxLength", "pattern", "format"],
  number: BOUNDS,
  boolean: [],
  null: [],
};
const ASSERTIONS = [
  ...["type", "enum", "const", "$ref", "allOf", "anyOf", "oneOf"],
  ...REFUSED,
  ...Object.values(KEYWORDS).flat(),
];

/** Together in one schema these mean something else than apart in two. */
const ENTANGLED: [string, string][] = [
  ["properties", "additionalProperties"],
  ["prefixItems", "items"],
  ["pattern", "format"],
];

// February has 29 days in the years that four divides, apart from the centuries that 400 does not.
const DATE = String.raw`(\d{4}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|(\d\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)-02-29)`;
const TIME = String.raw`([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)`;
const HOST = String.raw`([a-z0-9]+(-[a-z0-9]+)*\.)+[a-z][a-z]+`;
const BYTE = String.raw`(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`;
const PATH = String.raw`([\w.~!$&'()*+,;=:@-]|%[0-9A-F]{2})`;
const FORMATS: Record<string, string> = {
  date: DATE,
  time: TIME,
  "date-time": `${DATE}T${TIME}`,
  duration: String.raw`P(\d+[YMWD]|(\d+D)?T(\d+H(\d+M)?|\d+M(\d+S)?|\d+S))`,
  email: String.raw`[\w+-]+(\.[\w+-]+)*@${HOST}`,
  hostname: HOST,
  uri: `((https?|ftp|wss?)://(${HOST}|localhost|(${BYTE}[.]){3}${BYTE})(:[0-9]{2,4})?|file:///)(/${PATH}*)*([?](${PATH}|[/?])*)?(#(${PATH}|[/?])*)?`,
  ipv4: String.raw`(${BYTE}\.){3}${BYTE}`,
  ipv6: "([0-9a-f]{1,4}:){7}[0-9a-f]{1,4}",
  uuid: "[0-9a-f]{8}-[0-9a-f]{4}-[1-8][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}",
};

// Free whitespace would let a small model write it for ever.
const [COMMA, COLON] = ['"," " "?', '":" " "?'];

type Style = Exclude<CallSyntax["arguments"], "json" | undefined>;

export class SchemaGrammar {
  /** Tells this schema's references from those of another in the same grammar. */
  readonly #scope: number;
  #depth = 0;
  #references = 0;

  /** With `lenient`, a keyword that cannot be enforced is left to the model, where otherwise it is an error. */
  constructor(
    readonly rules: Rules,
    readonly root: JsonObject,
    readonly lenient = false,
  ) {
    this.#scope = rules.size;
  }

  /** The root's properties, as a model writes the arguments of a call when it does not write them as JSON. */
  arguments(style: Style): string {
    const schema = this.#orElse<JsonObject>(
      () => this.#resolved(this.root),
      () => ({}),
    );
    const refused = [...REFUSED, "anyOf", "oneOf", "enum", "const"].find((keyword) => keyword in schema);
    if (refused && !this.lenient)
      throw this.#refusal(refused, "This model writes each argument apart, so leave it out.");
    if (this.lenient && !schema.properties && schema.additionalProperties !== false) return ANY_TEXT;
    const member = (key: string, value: JsonObject) => `${literal(style.before(key))} ${this.value(value, style)}`;
    return this.#members(schema, member, literal(style.separator));
  }

  /** The JSON values that `given` allows, or with a `style` those of one argument and what follows it. */
  value(given: Json = this.root, style?: Style): string {
    const schema = this.#asObject(given);
    const text = JSON.stringify(schema);
    const key = `${this.lenient} ${Boolean(style)} ${text} ${text.includes('"$ref"') ? this.#scope : ""}`;
    const write = () => {
      if (this.#depth > MAX_DEPTH) throw this.#refusal("$ref", `It nests more than ${MAX_DEPTH} deep.`);
      return this.#write(schema, style);
    };
    this.#depth++;
    try {
      return this.rules.named(key, () =>
        this.#orElse(write, () =>
          new SchemaGrammar(this.rules, {}).value(schema.type === "object" ? { type: "object" } : {}, style),
        ),
      );
    } finally {
      this.#depth--;
    }
  }

  /** Its properties in order, of which those that are not required may be left out. */
  #members(schema: JsonObject, member: (key: string, value: JsonObject) => string, separator: string): string {
    const properties = isObject(schema.properties) ? (schema.properties as JsonObject) : {};
    const required = Array.isArray(schema.required) ? schema.required.map(String) : [];
    const schemaOf = (key: string) => (Object.hasOwn(properties, key) ? properties[key] : schema.additionalProperties);
    const keys = [...new Set([...Object.keys(properties), ...required])];
    // `first` is the rest of the object when nothing has been written yet, and `later` when something has.
    let [first, later] = ['""', '""'];
    for (const key of keys.filter((key) => schemaOf(key) !== false || required.includes(key)).reverse()) {
      const own = `${this.rules.rule(member(key, this.#asObject(schemaOf(key) ?? true)))} ${later}`;
      const orSkipped = (body: string, rest: string) =>
        this.rules.rule(required.includes(key) ? body : `${body} | ${rest}`);
      [first, later] = [orSkipped(own, first), orSkipped(`${separator} ${own}`, later)];
    }
    return first;
  }

  /** The same schema with its `$ref` and `allOf` written out. */
  #resolved(schema: JsonObject, seen: Json[] = []): JsonObject {
    const { $ref, allOf, ...own } = schema;
    const parts = [...($ref === undefined ? [] : [this.#target($ref)]), ...this.#list("allOf", allOf ?? [])];
    if (parts.some((part) => seen.includes(part))) throw this.#refusal("$ref", "It refers only to itself.");
    this.#references += parts.length;
    if (this.#references > MAX_REFERENCES || seen.length > MAX_DEPTH) {
      throw this.#refusal("$ref", `It may be followed ${MAX_REFERENCES} times in all, and ${MAX_DEPTH} deep.`);
    }
    return parts.reduce<JsonObject>(
      (all, part) => this.#merged(all, this.#resolved(this.#asObject(part), [...seen, part]), $ref ? "$ref" : "allOf"),
      own,
    );
  }

  #write(given: JsonObject, style: Style | undefined): string {
    const schema = this.#resolved(given);
    const says = (keyword: string) => keyword in schema && schema[keyword] !== IDLE[keyword];
    const refused = REFUSED.find(says);
    if (refused && !this.lenient) throw this.#refusal(refused, "Leave it out, and check it in the agent.");

    const union = ["anyOf", "oneOf"].find(says);
    if (union) {
      const { [union]: list, ...shared } = schema;
      // zod 3 writes "may be absent" as a choice that nothing fits.
      const possible = this.#list(union, list).filter((one) => JSON.stringify(one) !== '{"not":{}}');
      const branches = possible.map((one) => this.#merged(shared, this.#resolved(this.#asObject(one)), union));
      if (union === "oneOf" && !this.lenient && !areExclusive(branches.map((one) => this.#tags(one)))) {
        throw this.#refusal("oneOf", "Its choices must differ in `type`, or in a required `const`. Or use `anyOf`.");
      }
      return this.#some(
        union,
        branches.map((branch) => this.value(branch, style)),
      );
    }

    const implied = Object.entries(KEYWORDS).filter(([, keywords]) => keywords.some(says));
    const types = schema.type
      ? [schema.type, schema.nullable === true ? "null" : []].flat().map(String)
      : (implied[0] ? implied : Object.entries(KEYWORDS)).map(([type]) => type);
    const listed = valuesOf(schema);
    const followed = (value: string) => (style ? `${value} ${literal(style.after)}` : value);
    if (!listed) {
      const ofType = (type: string) =>
        type === "string" && style?.quote ? this.#rawString(schema, style) : followed(this.#typed(type, schema));
      return this.#some("type", types.map(ofType));
    }
    const fitting = listed.filter((value) => typesOf(value).some((type) => types.includes(type)));
    const bearing = implied.filter(([type]) => fitting.some((value) => typesOf(value).includes(type)));
    const beside = bearing.flatMap(([, keywords]) => keywords).find(says);
    if (beside && !this.lenient) throw this.#refusal(beside, "Beside `enum` or `const`, leave it out.");
    const spelled = (value: Json) =>
      typeof value === "string" && style?.quote ? style.quote.join(value) : JSON.stringify(value);
    return this.#some(
      "enum",
      fitting.map((value) => followed(literal(spelled(value)))),
    );
  }

  #typed(type: string, schema: JsonObject): string {
    if (type === "object") return this.#object(schema);
    if (type === "array") return this.#array(schema);
    if (type === "string") return this.#orElse(this.#string.bind(this, schema), () => this.#string({}));
    if (type === "boolean") return '("true" | "false")';
    if (type === "null") return '"null"';
    if (type !== "number" && type !== "integer") throw this.#refusal("type", `"${type}" is not a type of JSON's.`);
    const bounds = Object.fromEntries(BOUNDS.map((keyword) => [keyword, this.#number(schema, keyword)]));
    const number = numberWithin(this.rules, bounds, type === "integer");
    if (number) return number;
    throw this.#refusal("minimum", "No number lies between its bounds.");
  }

  #string(schema: JsonObject): string {
    const [min = 0, max = Infinity] = this.#counts(schema, "minLength", "maxLength");
    const pattern = this.#pattern(schema);
    const inside =
      pattern === undefined
        ? this.rules.repeat(STRING_CHARACTER, min, max, true)
        : matching(this.rules, pattern, { inJson: true });
    const keepsLength = pattern === undefined || (max === Infinity && min <= Number(!new RegExp(pattern).test("")));
    if (keepsLength) return this.rules.rule(`${literal('"')} ${inside} ${literal('"')}`);
    throw this.#refusal(
      max < Infinity ? "maxLength" : "minLength",
      "Beside a `pattern` or `format`, count in the pattern.",
    );
  }

  /** Text with no escapes, which runs to the first mark that could end it. */
  #rawString(schema: JsonObject, { quote: [open, close] = ["", ""], after }: Style): string {
    const [ending, mark] = [close + after, (close || after).trim()];
    const free = () => this.rules.until(mark, literal(ending.slice(ending.indexOf(mark) + mark.length)));
    const held = () => {
      const length = ["minLength", "maxLength"].find((keyword) => schema[keyword]);
      if (length) throw this.#refusal(length, "This model writes arguments as raw text, so count in a `pattern`.");
      const pattern = this.#pattern(schema);
      return pattern === undefined
        ? free()
        : `${matching(this.rules, pattern, { before: mark[0] })} ${literal(ending)}`;
    };
    return `${literal(open)} ${this.#orElse(held, free)}`;
  }

  /** Libraries that write both a pattern and a format make the pattern the stricter. */
  #pattern({ pattern, format }: JsonObject): string | undefined {
    if (pattern !== undefined) return String(pattern);
    // Our patterns allow only the usual forms, which a tool that is not strict did not ask for.
    if (format === undefined || this.lenient) return undefined;
    if (Object.hasOwn(FORMATS, String(format))) return `^(${FORMATS[String(format)]})$`;
    throw this.#refusal("format", `Use a \`pattern\`, or one of ${Object.keys(FORMATS).join(", ")}.`);
  }

  #array(schema: JsonObject): string {
    const { items = true, additionalItems = true, prefixItems = [] } = schema;
    // Before 2020-12, a tuple was a list of `items`.
    const [prefix, rest] = Array.isArray(items)
      ? [items, additionalItems]
      : [this.#list("prefixItems", prefixItems), items];
    const [min = 0, asked = Infinity] = this.#counts(schema, "minItems", "maxItems");
    const max = Math.min(asked, rest === false ? prefix.length : Infinity);
    if (min > max) throw this.#refusal("minItems", "It is more than the tuple holds.");
    // The first item is always written out, as it has no comma.
    const heads = (prefix.length > 0 ? prefix : [rest]).slice(0, max);
    const more = max > heads.length;
    const tail = more
      ? this.rules.repeat(`${COMMA} ${this.value(rest)}`, Math.max(0, min - heads.length), max - heads.length)
      : "";
    const inside = heads.reduceRight<string>((after, item, index) => {
      const fromHere = `${index > 0 ? COMMA : ""} ${this.value(item)} ${after}`;
      return index < min ? fromHere : optional(fromHere);
    }, tail);
    return `"[" ${inside} "]"`;
  }

  #object(schema: JsonObject): string {
    const { properties, required, propertyNames = {}, additionalProperties = true } = schema;
    const names = { type: "string", ...this.#asObject(propertyNames) };
    if (
      Object.keys({ ...(properties as object), ...(required as object) }).length === 0 &&
      additionalProperties !== false
    ) {
      const entry = `${this.value(names)} ${COLON} ${this.value(additionalProperties)}`;
      return `"{" ${optional(`${entry} (${COMMA} ${entry})*`)} "}"`;
    }
    const isListed = (key: string) =>
      valuesOf(names)?.includes(key) ?? ASSERTIONS.every((word) => word === "type" || !(word in names));
    const member = (key: string, value: JsonObject) => {
      if (!this.lenient && !isListed(key)) throw this.#refusal("propertyNames", "Beside `properties`, leave it out.");
      return `${literal(JSON.stringify(key))} ${COLON} ${this.value(value)}`;
    };
    return `"{" ${this.#members(schema, member, COMMA)} "}"`;
  }

  /** What tells a branch of `oneOf` from the others: the types, and the values that it or a required property lists. */
  #tags(schema: JsonObject): Tags {
    const tags: Tags = new Map();
    const spelled = (values?: Json[]) => values?.map((value) => JSON.stringify(value));
    tags.set(
      "type",
      schema.type ? [schema.type].flat().map((type) => (type === "integer" ? "number" : String(type))) : undefined,
    );
    tags.set("value", spelled(valuesOf(schema)));
    for (const key of schema.type === "object" && Array.isArray(schema.required) ? schema.required : []) {
      const property = (schema.properties as JsonObject | undefined)?.[String(key)];
      if (isObject(property)) tags.set(`.${key}`, spelled(valuesOf(this.#resolved(property as JsonObject))));
    }
    return tags;
  }

  /** Both schemas at once, which a grammar can follow only if no two of their keywords bear on each other. */
  #merged(a: JsonObject, b: JsonObject, keyword: string): JsonObject {
    const differs = (word: string) => word in a && word in b && JSON.stringify(a[word]) !== JSON.stringify(b[word]);
    const isSplit = ([x, y]: [string, string]) => x in a !== y in a && x in b !== y in b && x in a !== x in b;
    const clash = ASSERTIONS.find(differs) ?? ENTANGLED.find(isSplit)?.join("` and `");
    if (!clash) return { ...a, ...b };
    throw this.#refusal(keyword, `Its parts meet in \`${clash}\`: write them as one schema.`);
  }

  #target(reference: Json): Json {
    const [start, ...path] = String(reference).split("/");
    const step = (at: Json | undefined, name: string) => {
      const key = decodeURIComponent(name).replaceAll("~1", "/").replaceAll("~0", "~");
      return at && typeof at === "object" && Object.hasOwn(at, key) ? (at as JsonObject)[key] : undefined;
    };
    const found = start === "#" ? path.reduce(step, this.root) : undefined;
    if (found !== undefined) return found;
    throw this.#refusal("$ref", `"${reference}" is not in this schema. Put it under \`$defs\`.`);
  }

  #asObject(schema: Json): JsonObject {
    if (isObject(schema)) return schema as JsonObject;
    if (schema === true) return {};
    throw unenforceable(`the schema ${JSON.stringify(schema)}`, "Give an object that some value fits.");
  }

  #list(keyword: string, list: Json | undefined): Json[] {
    if (Array.isArray(list)) return list;
    throw this.#refusal(keyword, "It must be a list.");
  }

  #number(schema: JsonObject, keyword: string): number | undefined {
    const value = schema[keyword];
    if (value === undefined || typeof value === "number") return value;
    throw this.#refusal(keyword, "It must be a number.");
  }

  #counts(schema: JsonObject, least: string, most: string): (number | undefined)[] {
    const [min, max] = [this.#number(schema, least), this.#number(schema, most)];
    const areWhole = [min, max].every((count = 0) => Number.isInteger(count) && count >= 0);
    if (areWhole && (min ?? 0) <= (max ?? Infinity)) return [min, max];
    throw this.#refusal(least, `It and \`${most}\` must be whole numbers, in that order.`);
  }

  #some(keyword: string, choices: string[]): string {
    if (choices.length > 0) return oneOf(choices);
    throw this.#refusal(keyword, "No value fits it.");
  }

  #orElse<T>(write: () => T, fallback: () => T): T {
    try {
      return write();
    } catch (error) {
      if (this.lenient && AglError.is(error)) return fallback();
      throw error;
    }
  }

  #refusal = (keyword: string, remedy: string) => unenforceable(`this schema's \`${keyword}\``, remedy);
}

type Tags = Map<string, string[] | undefined>;

function areExclusive(branches: Tags[]): boolean {
  const differ = (a: Tags, b: Tags) =>
    [...a].some(([tag, own]) => own && b.get(tag)?.every((value) => !own.includes(value)));
  return branches.every((a, i) => branches.slice(0, i).every((b) => differ(a, b)));
}

/** The values that `enum` and `const` leave, if there is either. */
function valuesOf(schema: JsonObject): Json[] | undefined {
  const listed = Array.isArray(schema.enum) ? schema.enum : undefined;
  if (!("const" in schema)) return listed;
  const only = JSON.stringify(schema.const);
  return (listed ?? [schema.const as Json]).filter((value) => JSON.stringify(value) === only);
}

function typesOf(value: Json): string[] {
  if (Number.isInteger(value)) return ["integer", "number"];
  return [value === null ? "null" : Array.isArray(value) ? "array" : typeof value];
}
