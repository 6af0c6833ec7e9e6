// What every reader of tasks gives, and how messages name its parts.
import type { AglError, Logger } from "@agl/types";
import { invalidInput } from "@agl/utils";
import { MAX_RECORDS } from "@agl/utils/internal";

/** Tasks as they were read, before any check. */
export interface Table {
  rows: readonly unknown[];
  /** Where a person finds a row, as in "/data/train.csv, row 7". */
  locate(index: number): string;
  /** What the source calls a key of its rows, as in "column `Answer`". */
  label(key: string): string;
  /** Whether every value is a string because the format has no types. */
  untyped?: boolean;
}

export interface ReadOptions {
  /** The keys of the `task` schema. */
  keys: readonly string[];
  log: Logger;
}

export type Reader = (path: string, options: ReadOptions) => Promise<Table | undefined>;

/** Just under the longest string that Node can hold. */
export const MAX_BYTES = 500_000_000;

export const keyLabel = (key: string) => `key \`${key}\``;
export const columnLabel = (key: string) => `column \`${key}\``;

export function overLimit(path: string, limit: "rows" | "bytes"): AglError {
  const size = limit === "rows" ? `${MAX_RECORDS / 1e6} million tasks` : `${MAX_BYTES / 1e6} MB of data`;
  return invalidInput(path, `the file is over the limit of ${size}. Use a part of it, or load it with a function.`);
}

/** A value as a message shows it: on one line, and short. */
export function excerpt(value: unknown): string {
  const text = JSON.stringify(value, (_, part) => (typeof part === "bigint" ? String(part) : part)) ?? String(value);
  return text.length > 60 ? `${text.slice(0, 59)}…` : text;
}

/** What remains of a name without its case, accents, spaces and punctuation: `Ground Truth` gives `groundtruth`. */
export function looseName(name: string): string {
  return name
    .normalize("NFD")
    .toLowerCase()
    .replace(/[\s_-]|[\u0300-\u036f]/g, "");
}

/** The key of the schema that a name stands for, if any. */
export function schemaKeyFor(name: string, keys: readonly string[]): string | undefined {
  if (keys.includes(name)) return name;
  const loose = looseName(name);
  return keys.find((key) => looseName(key) === loose);
}
