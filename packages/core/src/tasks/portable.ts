import { MAX_JSON_DEPTH } from "@agl/types/internal";

export interface Fault {
  path: string[];
  problem: string;
}

/** The first part of a task that would not come back the same from JSON, which is how tasks reach agents. */
export function findUnportable(value: unknown, depth = 0): Fault | undefined {
  if (value === null || typeof value === "string" || typeof value === "boolean") return undefined;
  if (typeof value === "number") return Number.isFinite(value) ? undefined : notJson(String(value));
  if (typeof value !== "object") return notJson(value === undefined ? "undefined" : `a ${typeof value}`);
  if (depth === MAX_JSON_DEPTH) {
    return { path: [], problem: `it contains itself or nests more than ${MAX_JSON_DEPTH} levels deep. Flatten it.` };
  }
  const isArray = Array.isArray(value);
  if (!isArray && !isPlain(value)) return notJson(`an instance of ${value.constructor.name}`);
  for (const key of isArray ? value.keys() : Object.keys(value)) {
    const child: unknown = Reflect.get(value, key);
    // JSON omits an undefined property, which then still reads as undefined.
    const fault = child === undefined && !isArray ? undefined : findUnportable(child, depth + 1);
    if (fault) return { ...fault, path: [String(key), ...fault.path] };
  }
  return undefined;
}

export function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function notJson(what: string): Fault {
  return { path: [], problem: `tasks travel as JSON, which cannot hold ${what}. Use a string, a number or null.` };
}
