import { AglError, jsonSchema } from "@agl/types";
import { z } from "zod";

// Left to itself zod describes every fault, which for two megabytes of bad items takes seconds and half a gigabyte.
// This is the setting behind its `validate`, which its types do not list.
const FIRST_FAULT_ONLY: object = { abortEarly: true };

/** Servers parse with the same few schemas all day, and a compiled one is several times quicker. */
const compiled = new WeakMap<z.ZodType, z.ZodType>();

/** Parses what a stranger sent. `refuse` is given the first fault, with its place already in the text. */
export function parseOrRefuse<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  refuse: (problem: string, path: PropertyKey[], withoutPlace: string) => Error,
): z.output<Schema> {
  if (!compiled.has(schema)) compiled.set(schema, z.compile(schema));
  const parsed = (compiled.get(schema) as Schema).safeParse(value, FIRST_FAULT_ONLY);
  if (parsed.success) return parsed.data;
  const [{ path, message }] = parsed.error.issues as [z.core.$ZodIssue];
  throw refuse(path.length > 0 ? `${message} at \`${path.join(".")}\`` : message, path, message);
}

/** An error that starts with where its cause is, as in "tasks.jsonl, line 3". */
export function invalidInput(place: string, problem: string, cause?: unknown): AglError {
  return new AglError("AGL_INVALID_INPUT", `${place}: ${problem}`, cause === undefined ? undefined : { cause });
}

/** Undefined for text that is not JSON, or that nests too deeply to be written out again. */
export function parseJson(text: string): unknown {
  try {
    return jsonSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** A copy that can be spread over defaults without erasing them. */
export function withoutUndefined<T extends object>(record: T | undefined): Partial<T> {
  return Object.fromEntries(Object.entries(record ?? {}).filter(([, value]) => value !== undefined)) as Partial<T>;
}
