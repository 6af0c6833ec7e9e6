import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";
import { AglError } from "./errors.js";
import { isObject } from "./json.js";

/** Checks what a user passed to `owner`, and fills in defaults. The error names each bad key and the likely slip. */
export function parseOptions<Schema extends z.ZodType>(
  owner: string,
  schema: Schema,
  input: unknown,
): z.output<Schema> {
  const parsed = schema.safeParse(input, { reportInput: true });
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.flatMap((issue) => explain(issue, schema));
  throw new AglError("AGL_INVALID_OPTION", `${owner}: ${problems.join(" ")}`);
}

function explain(issue: z.core.$ZodIssue, root: z.ZodType): string[] {
  const path = issue.path.map(String);
  const quote = (...keys: string[]) => `\`${[...path, ...keys].join(".")}\``;
  if (issue.code === "unrecognized_keys") {
    const known = keysAt(root, path);
    return issue.keys.map((key) => {
      const guess = likelyMeant(key, known);
      const list = known.length > 0 ? `The options are ${known.join(", ")}.` : "Remove it.";
      return `${quote(key)} is not an option. ${guess ? `Did you mean ${quote(guess)}?` : list}`;
    });
  }
  if (issue.code === "invalid_union") {
    // A branch that objects only to particular keys is the one that was meant.
    const meant = issue.errors.find((branch) =>
      branch.every(({ code, path }) => code === "unrecognized_keys" || path.length),
    );
    if (meant) return meant.flatMap((inner) => explain({ ...inner, path: [...issue.path, ...inner.path] }, root));
  }
  const reason = issue.message.replace(/^[A-Z][a-z ]+: /, "");
  if (path.length === 0) return [`${reason}.`];
  if (issue.input === undefined) return [`${quote()} is missing: ${reason.replace(/, received undefined$/, "")}.`];
  return [`${quote()} is not valid: ${reason}.`];
}

function keysAt(schema: z.core.$ZodType, path: string[]): string[] {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) {
    return keysAt(schema.unwrap(), path);
  }
  if (schema instanceof z.ZodPipe) return [...keysAt(schema.in, path), ...keysAt(schema.out, path)];
  if (schema instanceof z.ZodRecord) return keysAt(schema.valueType, path.slice(1));
  if (schema instanceof z.ZodArray) return path.length > 0 ? keysAt(schema.element, path.slice(1)) : [];
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => keysAt(option, path));
  if (!(schema instanceof z.ZodObject)) return [];
  const [key, ...rest] = path;
  if (key === undefined) return Object.keys(schema.shape);
  return schema.shape[key] ? keysAt(schema.shape[key], rest) : [];
}

function likelyMeant(key: string, known: string[]): string | undefined {
  if (known.length === 0) return undefined;
  const plain = (name: string) => name.toLowerCase().replace(/[_-]/g, "");
  const best = closest(plain(key), known.map(plain));
  const near = distance(plain(key), best) <= Math.max(2, key.length / 4);
  return near ? known.find((name) => plain(name) === best) : undefined;
}

/** `overrides` laid over `base`, plain object by plain object. Neither is changed. */
export function mergeOptions(base: unknown, overrides: unknown): unknown {
  if (!isObject(base) || !isObject(overrides)) return overrides;
  const merged = Object.entries(overrides).map(([key, value]) => [key, mergeOptions(base[key], value)]);
  return { ...base, ...Object.fromEntries(merged) };
}
