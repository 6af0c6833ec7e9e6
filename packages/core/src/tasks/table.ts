import { AglError, type Logger } from "@agl/types";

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

export type Reader = (path: string, bytes: Buffer, options: ReadOptions) => Promise<Table> | Table | undefined;

export const MAX_ROWS = 5_000_000;
/** Just under the longest string that Node can hold. */
export const MAX_BYTES = 500_000_000;

export const keyLabel = (key: string) => `key \`${key}\``;
export const columnLabel = (key: string) => `column \`${key}\``;

export function invalid(place: string, problem: string, cause?: unknown): AglError {
  return new AglError("AGL_INVALID_INPUT", `${place}: ${problem}`, cause === undefined ? undefined : { cause });
}

export function overLimit(path: string, limit: "rows" | "bytes"): AglError {
  const size = limit === "rows" ? `${MAX_ROWS / 1e6} million tasks` : `${MAX_BYTES / 1e6} MB of data`;
  return invalid(path, `the file is over the limit of ${size}. Use a part of it, or load it with a function.`);
}

/** A value as a message shows it: on one line, and short. */
export function excerpt(value: unknown): string {
  const text = JSON.stringify(value, (_, part) => (typeof part === "bigint" ? String(part) : part)) ?? String(value);
  return text.length > 60 ? `${text.slice(0, 59)}…` : text;
}
