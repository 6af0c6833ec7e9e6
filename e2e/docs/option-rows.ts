import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { code } from "./markdown.js";

const LONGEST_DEFAULT = 40;

/** A row of name, type, default and meaning for each option of a schema, with `a.b` for one inside another. */
export function optionRows(schema, prefix = "") {
  return Object.entries(layersOf(schema).at(-1).shape).flatMap(([key, field]) => {
    const layers = layersOf(field);
    const meaning = layers.find(({ description }) => description)?.description ?? "";
    const row = [code(prefix + key), typeOf(field), defaultOf(field), meaning];
    const inner = layers.at(-1);
    const record = [inner, ...(inner.def.options ?? [])].find(({ shape }) => shape);
    if (!record) return [row];
    const saysNothing = record === inner && meaning === "";
    return [...(saysNothing ? [] : [row]), ...optionRows(record, `${prefix}${key}.`)];
  });
}

/** A schema, then each that it wraps. The last says what the user may write. */
function layersOf(schema) {
  const { innerType, in: input, out } = schema.def;
  const inner = innerType ?? (input?.def.type === "transform" ? out : input);
  return inner ? [schema, ...layersOf(inner)] : [schema];
}

function typeOf(field) {
  const schema = layersOf(field).at(-1);
  const { type, options, element, values, format } = schema.def;
  if (type === "number") return numberType(z.toJSONSchema(schema));
  if (type === "enum" || type === "literal") return (values ?? schema.options).map(literal).join(", ");
  if (type === "union") return [...new Set(options.map(typeOf))].filter(Boolean).join(" or ");
  if (type === "array") return `list${typeOf(element) && ` of ${typeOf(element)}`}`;
  if (type === "string") return format === "url" ? "URL" : "string";
  if (type === "object" || type === "record") return "object";
  if (type === "boolean") return "boolean";
  // An option that is code says what it takes only when it refuses something else.
  const refusal = schema.safeParse(Symbol()).error?.issues[0].message;
  if (refusal === undefined) return "";
  return schema.safeParse(() => {}).success ? "function" : (refusal.match(/expected (?:an? )?(\w+)/)?.[1] ?? "");
}

function numberType({ type, minimum, exclusiveMinimum, maximum, exclusiveMaximum }) {
  const bounds = Object.entries({ "≥": minimum, ">": exclusiveMinimum, "≤": maximum, "<": exclusiveMaximum })
    .filter(([, bound]) => Math.abs(bound) < Number.MAX_SAFE_INTEGER)
    .map(([sign, bound]) => `${sign} ${bound}`);
  return `${type} ${bounds.join(", ")}`.trimEnd();
}

function defaultOf(field) {
  const { success, data } = field.safeParse(undefined);
  if (!success) return "required";
  if (data === process.cwd()) return "the current folder";
  if (data === undefined || ["{}", "[]"].some((empty) => isDeepStrictEqual(data, JSON.parse(empty)))) return "";
  const isPlain = Object(data) !== data && data === field.parse(undefined) && String(data).length <= LONGEST_DEFAULT;
  return isPlain ? literal(data) : "built in";
}

const literal = (value) => code(typeof value === "number" ? Number(value.toPrecision(6)) : JSON.stringify(value));
