import { executionMatch, findDatabase, type SpiderTask } from "@agl/env-spider";
import type { ChatMessage } from "@agl/types";
import { lowerCase, type SchemaStyle, schemaOf } from "./data.js";
import { fenced, writePrompt } from "./prompts.js";

/** The chat in which the agent's first call is answered with the gold query. */
export async function demonstrate(dir: string, style: SchemaStyle, { db_id, question, query: gold }: SpiderTask) {
  const database = findDatabase(dir, db_id);
  const plain = simplify(gold, await schemaOf(database, "compact"));
  const query = (await executionMatch({ database, gold, predicted: plain })) ? plain : gold;
  const [system, user] = writePrompt({ schema: await schemaOf(database, style), question });
  const messages: ChatMessage[] = [
    { role: "system", content: system },
    { role: "user", content: user },
    { role: "assistant", content: fenced(query) },
  ];
  return { messages };
}

/**
 * Respells a query so that a small model can copy its names from the schema: in lower case, without Spider's aliases
 * T1 and T2, and with a column's table only where that is needed. This is no parser, so check what it gives.
 */
function simplify(gold: string, schema: string): string {
  const tidy = (code: string) => lowerCase(code).replace(/\s+/g, " ").replaceAll(" ,", ",");
  const sql = gold.replace(/('[^']*'|"[^"]*")|[^'"]+/g, (part, quoted) => quoted ?? tidy(part));
  const tables = new Map([...sql.matchAll(/(\w+) as (t\d)\b/g)].map(([, table, alias]) => [alias, table]));
  const lines = schema.split("\n").filter((line) => [...tables.values()].includes(line.split("(")[0]));
  const columns: string[] = lines.join("\n").match(/\w+(?=[,)])/g) ?? [];
  const isShared = (column: string) => columns.indexOf(column) < columns.lastIndexOf(column);
  return sql
    .replace(/ as t\d\b/g, "")
    .replace(/\b(t\d)\.(\w+)/g, (_, alias, column) => (isShared(column) ? `${tables.get(alias)}.${column}` : column))
    .replace(/\s*;?\s*$/, "");
}
