import { createHash } from "node:crypto";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { readTasks } from "@agl/core";
import {
  describeSchema,
  findDatabase,
  findQuestions,
  runQuery,
  type SpiderTask,
  spiderTaskSchema,
} from "@agl/env-spider";

/** The folder that SPIDER_DATA names, or else the generated sample. */
export const dataDir = () => resolve(process.env.SPIDER_DATA || fileURLToPath(new URL("sample", import.meta.url)));

export async function questions(dir: string, split: "train" | "dev"): Promise<SpiderTask[]> {
  const tasks = await readTasks(findQuestions(dir, split), spiderTaskSchema);
  // Spider's tokens and parse trees would be stored with every rollout.
  return tasks.map(({ db_id, question, query }) => ({ db_id, question, query }));
}

/** A sample that depends only on the tasks. It keeps their order, in which a database's stand together. */
export function sample(tasks: readonly SpiderTask[], count: number): SpiderTask[] {
  const hash = ({ db_id, question }: SpiderTask) => createHash("sha256").update(`${db_id} ${question}`).digest();
  const ranked = tasks.map((task) => ({ task, rank: hash(task) })).sort((a, b) => a.rank.compare(b.rank));
  const chosen = new Set(ranked.slice(0, count).map(({ task }) => task));
  return tasks.filter((task) => chosen.has(task));
}

export type SchemaStyle = "full" | "compact";

/** SQLite ignores the case of ASCII letters in names, and no others. */
export const lowerCase = (text: string) => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

/** A compact schema is in lower case, where a name is spelt as in the question and takes fewer tokens. */
export async function schemaOf(database: string, style: SchemaStyle): Promise<string> {
  const schema = await describeSchema({ database, style });
  return style === "compact" ? lowerCase(schema) : schema;
}

/** How many questions of a batch share one database. */
export const SHARING = 4;

/** The shorter half of the tasks, which cost the least to train on, and which a small model sometimes gets right. */
export async function shortTasks(dir: string, tasks: readonly SpiderTask[]): Promise<SpiderTask[]> {
  // Spider words most queries twice.
  const distinct = new Map(tasks.map((task) => [`${task.db_id} ${task.query}`, task]));
  const schemas = new Map<string, string>();
  const sized = [];
  for (const task of distinct.values()) {
    const database = findDatabase(dir, task.db_id);
    // Where the gold query finds nothing, so do many wrong ones, and they would be rewarded.
    if ((await runQuery({ database, sql: task.query, maxRows: 1 })).rows.length === 0) continue;
    const schema = schemas.get(database) ?? (await schemaOf(database, "compact"));
    schemas.set(database, schema);
    sized.push({ task, size: task.query.length + schema.length / SHARING });
  }
  sized.sort((a, b) => a.size - b.size);
  return sized.slice(0, Math.ceil(sized.length / 2)).map(({ task }) => task);
}
