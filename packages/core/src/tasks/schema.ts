import { failureOf, isObject } from "@agl/types";
import { MAX_JSON_DEPTH } from "@agl/types/internal";
import { invalidInput } from "@agl/utils";
import { wouldRound } from "@agl/utils/internal";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import { excerpt, schemaKeyFor, type Table } from "./table.js";

/** A [Standard Schema](https://standardschema.dev), as zod, valibot and arktype make, whose output is a task. */
export type TaskSchema<Task> = StandardSchemaV1<unknown, Task>;

/** The keys that a schema looks for. No standard lists them, so we note which ones it asks of an empty object. */
export async function keysOf(schema: TaskSchema<unknown>): Promise<string[]> {
  const asked = new Set<string | symbol>();
  const probe = new Proxy(
    {},
    {
      get: (target, key) => asked.add(key) && Reflect.get(target, key),
      has: (target, key) => asked.add(key) && Reflect.has(target, key),
    },
  );
  try {
    await schema["~standard"].validate(probe);
  } catch {
    // A user's transform may throw on an empty object. By then the schema has asked for its keys.
  }
  return [...asked].filter((key) => typeof key === "string");
}

/** The rows of a table as tasks: passed through the schema, if there is one, and sure to survive JSON. */
export async function checkTasks<Task>(table: Table, keys: readonly string[], schema?: TaskSchema<Task>) {
  const respell = respeller(keys);
  const tasks: Task[] = [];
  for (const [index, row] of table.rows.entries()) {
    const outcome = schema ? await applySchema(schema, respell(row), table) : { task: row };
    const fault = "fault" in outcome ? outcome.fault : findUnportable(outcome.task);
    if (fault) throw invalidInput(placeOf(table, index, fault.path), fault.problem);
    tasks.push(outcome.task as Task);
  }
  return tasks;
}

type Outcome = { task: unknown; fault?: undefined } | { task?: undefined; fault: Fault };

async function applySchema(schema: TaskSchema<unknown>, row: unknown, table: Table): Promise<Outcome> {
  try {
    const result = await schema["~standard"].validate(row);
    if (result.issues) return { fault: explain(result.issues[0], row, table) };
    const { value } = result;
    const rounded = findRounded(row, value);
    if (rounded) return { fault: rounded };
    if (!isRecord(row) || !isRecord(value)) return { task: value };
    const key = Object.keys(row).find((key) => isMiscoerced(row[key], value[key]));
    // Object schemas strip the keys that they do not name, but every column must reach the agent.
    if (key === undefined) return { task: { ...row, ...value } };
    const { [key]: cell, ...others } = row;
    const refuse = (remedy: string) => {
      const problem = `the \`task\` schema would read ${excerpt(cell)} as ${value[key]}. ${remedy}`;
      return { fault: { path: [key], problem } };
    };
    if (value[key] === true) return refuse("Use `z.stringbool()` in place of `z.coerce.boolean()`.");
    const without = await applySchema(schema, others, table);
    return without.fault?.path[0] === key ? refuse("Fill it in, or make it optional in the schema.") : without;
  } catch (error) {
    return { fault: { path: [], problem: `the \`task\` schema threw: ${failureOf(error).message}` } };
  }
}

/** The first number that was kept as text for its digits, and that the schema then converted. */
function findRounded(given: unknown, converted: unknown, depth = 0): Fault | undefined {
  if (typeof given === "string" && typeof converted === "number") {
    if (converted !== Number(given) || !wouldRound(given.trim())) return undefined;
    return {
      path: [],
      problem: `the \`task\` schema would round ${excerpt(given)} to ${converted}. Keep it as a string.`,
    };
  }
  if (given === converted || depth === MAX_JSON_DEPTH || !isContainer(given) || !isContainer(converted))
    return undefined;
  for (const key of Object.keys(given)) {
    const fault = findRounded(given[key], converted[key], depth + 1);
    if (fault) return { ...fault, path: [key, ...fault.path] };
  }
  return undefined;
}

const isContainer = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

/** JavaScript's own conversions take a gap for 0, and any word for true. */
function isMiscoerced(given: unknown, converted: unknown): boolean {
  if (converted === 0) return given === null || (typeof given === "string" && given.trim() === "");
  return converted === true && typeof given === "string" && /^(false|no|0)$/i.test(given);
}

function explain(issue: StandardSchemaV1.Issue | undefined, row: unknown, { untyped }: Table): Fault {
  const path = Array.from(issue?.path ?? [], (step) => String(typeof step === "object" ? step.key : step));
  const reason = issue?.message.replace(/\.$/, "") ?? "no reason given";
  const value = path.reduce<unknown>((parent, key) => Object(parent)[key], row);
  if (value === undefined) {
    const found = isObject(row) && path.length === 1 ? ` Found ${excerpt(Object.keys(row))}.` : "";
    return { path, problem: `it is missing, and the \`task\` schema needs it (${reason}).${found}` };
  }
  const wantsOtherType = /(expected|must be) (an? )?(number|int|boolean|array|object)/i.test(reason);
  const wantsConversion = untyped && wantsOtherType && !/NaN|received number/.test(reason);
  const hint = wantsConversion ? " Cells are text until the schema converts them, as `z.coerce.number()` does." : "";
  return { path, problem: `the \`task\` schema refuses ${excerpt(value)} (${reason}).${hint}` };
}

/** Gives a row's keys the schema's spelling, unless the row already has a key spelt that way. */
function respeller(keys: readonly string[]): (row: unknown) => unknown {
  const spellings = new Map<string, string>();
  const spell = (name: string) => {
    const key = spellings.get(name) ?? schemaKeyFor(name, keys) ?? name;
    spellings.set(name, key);
    return key;
  };
  return (row) => {
    if (!isRecord(row) || Object.keys(row).every((name) => spell(name) === name)) return row;
    const taken = new Set(Object.keys(row));
    const entries = Object.entries(row).map(([name, value]) => {
      const key = taken.has(spell(name)) ? name : spell(name);
      taken.add(key);
      return [key, value];
    });
    return Object.fromEntries(entries);
  };
}

function placeOf(table: Table, index: number, [key, ...inner]: string[]): string {
  if (key === undefined) return table.locate(index);
  const within = inner.length > 0 ? ` at \`${inner.slice(0, 8).join(".")}\`` : "";
  return `${table.locate(index)}, ${table.label(key)}${within}`;
}

const isRecord = (value: unknown): value is Record<string, unknown> => isObject(value) && isPlain(value);

interface Fault {
  path: string[];
  problem: string;
}

/** The first part of a task that would not come back the same from JSON, which is how tasks reach agents. */
function findUnportable(value: unknown, depth = 0): Fault | undefined {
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

function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function notJson(what: string): Fault {
  return { path: [], problem: `tasks travel as JSON, which cannot hold ${what}. Use a string, a number or null.` };
}
