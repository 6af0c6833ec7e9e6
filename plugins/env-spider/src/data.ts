import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { AglError } from "@agl/types";
import { z } from "zod";

/** For a config's `task`. `query` is the gold SQL. */
export const spiderTaskSchema = z.object({
  db_id: z.string().regex(/^(?!\.\.?$)[^/\\]+$/, "expected the name of a database, not a path"),
  question: z.string().min(1),
  query: z.string().min(1),
});
export type SpiderTask = z.output<typeof spiderTaskSchema>;

const SPLITS = {
  train: ["train_spider", "train"],
  dev: ["dev", "validation"],
  test: ["test"],
  /** Agent Lightning's sample of 500 test questions. */
  test_dev_500: ["test_dev_500"],
};
const FORMATS = ["json", "parquet", "jsonl", "csv"];

/** The file of a split's questions, in a folder that is laid out as Spider is. */
export function findQuestions(dir: string, split: keyof typeof SPLITS): string {
  const names = SPLITS[split].flatMap((name) => FORMATS.map((format) => `${name}.${format}`));
  return firstPresent(dir, names, `${split} questions`);
}

/** The file of the database that a task's `db_id` names. */
export function findDatabase(dir: string, name: string): string {
  const names = ["database", "test_database"].map((folder) => `${folder}/${name}/${name}.sqlite`);
  return firstPresent(dir, names, `database "${name}"`);
}

function firstPresent(dir: string, names: string[], what: string): string {
  const found = names.map((name) => resolve(dir, name)).find((path) => existsSync(path));
  if (found) return found;
  throw new AglError("AGL_NOT_FOUND", `${resolve(dir)} has no ${what}. It needs one of ${names.join(", ")}.`);
}
