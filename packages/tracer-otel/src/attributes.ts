import { AglError, type Attributes, failureOf } from "@agl/types";
import { isSecret, MAX_JSON_DEPTH } from "@agl/types/internal";
import { parseImage } from "@agl/utils";

type Primitive = string | number | boolean;
type Describe = (leaf: unknown, path: string) => string | undefined;

/** Nested values as flat attributes, `{ a: [{ b: 1 }] }` as `a.0.b`. What has no such form is described in words. */
export function flatten(values: object = {}): Attributes {
  return flattenWith(values, (leaf) => {
    if (leaf === null || leaf === undefined) return undefined;
    if (leaf instanceof Date) return leaf.toJSON() ?? undefined;
    // An instance may be a client that holds keys and sockets, so it is named and not opened.
    return typeof leaf === "object" || typeof leaf === "function" ? `[${leaf.constructor?.name}]` : String(leaf);
  });
}

/** As `flatten`, for what a tool or a traced function was given or gave. Every rollout would copy its images. */
export function summarise(values: object = {}): Attributes {
  const named = <T>(item: T) => (typeof item === "string" ? item.replace(IMAGE, nameOfImage) : item);
  const entries = Object.entries(flatten(values));
  return Object.fromEntries(
    entries.map(([key, value]) => [key, Array.isArray(value) ? value.map(named) : named(value)]),
  );
}

/** How a PNG, a JPEG, a GIF and a WebP begin in base64, whether alone or in a data URL. */
const IMAGE = /(?:data:image\/\w+;base64,)?((?:iVBORw0KGgo|\/9j\/|R0lGOD|UklGR)[A-Za-z\d+/]+=*)/g;

function nameOfImage(text: string, base64: string): string {
  try {
    return `agl-image:${parseImage(Buffer.from(base64, "base64")).hash}`;
  } catch {
    return text;
  }
}

/** As `flatten`, for values that were passed in order to be stored, where a silent loss would mislead. */
export function flattenExactly(values: object): Attributes {
  return flattenWith(values, (_, path) => {
    const remedy = "Use strings, finite numbers and booleans, in arrays and plain objects, or call emitObject().";
    throw new AglError("AGL_INVALID_INPUT", `\`${path}\` cannot be a span's attribute. ${remedy}`);
  });
}

function flattenWith(values: object, describe: Describe): Attributes {
  const flat: [string, Attributes[string]][] = [];
  const ancestors = new Set<unknown>([values]);

  function visit(value: unknown, path: string): void {
    if (isPrimitive(value) || isUniformList(value)) {
      // Hidden here already, since the span also goes to the exporters of a user's own provider.
      flat.push([path, isSecret(path, value) ? "[hidden]" : Array.isArray(value) ? [...value] : value]);
    } else if (isContainer(value) && !ancestors.has(value) && ancestors.size < MAX_JSON_DEPTH) {
      ancestors.add(value);
      for (const [key, child] of Object.entries(value)) visit(child, `${path}.${key}`);
      ancestors.delete(value);
    } else {
      const description = describe(value, path);
      if (description !== undefined) flat.push([path, description]);
    }
  }

  for (const [key, value] of Object.entries(values)) visit(value, key);
  return Object.fromEntries(flat);
}

const isPrimitive = (value: unknown): value is Primitive =>
  typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);

const isUniformList = (value: unknown): value is Primitive[] =>
  Array.isArray(value) &&
  value.length > 0 &&
  [...value].every((item) => isPrimitive(item) && typeof item === typeof value[0]);

export const isPlainObject = (value: unknown): value is object =>
  typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));

const isContainer = (value: unknown): value is object => Array.isArray(value) || isPlainObject(value);

/** OpenTelemetry's names for an error. */
export function exceptionAttributes(error: unknown): Attributes {
  const { name = "Error", stack = "" } = error instanceof Error ? error : {};
  return {
    "exception.type": name,
    "exception.message": failureOf(error).message,
    ...(stack.trim() !== "" && { "exception.stacktrace": stack }),
  };
}
