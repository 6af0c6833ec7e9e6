import { resolve } from "node:path";
import { parseOptions } from "@agl/types";
import { z } from "zod";
import { sameResults } from "./compare.js";
import { type Cell, repr } from "./python.js";
import type { Table } from "./sqlite.js";
import { inThread } from "./threads.js";

const common = {
  database: z
    .string()
    .min(1)
    .transform((path) => resolve(path))
    .describe("The path of a SQLite file."),
  timeoutSeconds: z.number().positive().max(86_400).default(60).describe("For each query."),
  signal: z.instanceof(AbortSignal).optional(),
};

const matchSchema = z.strictObject({
  ...common,
  gold: z.string(),
  predicted: z.string(),
  maxRows: z.int().min(0).default(1_000_000).describe("A query with more rows is no match."),
});

/** Whether two queries give the same result, by the rules of Spider's evaluator. One that fails matches nothing. */
export async function executionMatch(options: z.input<typeof matchSchema>): Promise<boolean> {
  const { timeoutSeconds, signal, ...input } = parseOptions("executionMatch()", matchSchema, options);
  return (await inThread("match", input, { timeoutSeconds, signal })) ?? false;
}

const querySchema = z.strictObject({
  ...common,
  sql: z.string(),
  maxRows: z.int().min(0).default(1000).describe("The query stops after this many."),
});

export interface QueryResult extends Table {
  /** The result as a model is shown it: `[(6, 'France')]`, nothing for no rows, or `Error: ` and the cause. */
  text: string;
}

/** Runs one statement as it is written, on a private copy of the database. Its failure is a result, not an error. */
export async function runQuery(options: z.input<typeof querySchema>): Promise<QueryResult> {
  const { timeoutSeconds, signal, ...input } = parseOptions("runQuery()", querySchema, options);
  const late = { columns: [], rows: [], hasMore: false, error: `the query ran for more than ${timeoutSeconds} s` };
  const table = (await inThread("query", input, { timeoutSeconds, signal })) ?? late;
  return { ...table, text: show(table) };
}

const voteSchema = z.strictObject({ ...common, queries: z.array(z.string()), maxRows: querySchema.shape.maxRows });

/**
 * The first of the queries that give the commonest result, in whatever order of rows and columns. A query that fails
 * has no vote, and null means that all did. In a tie, the result that came first wins.
 */
export async function voteOnQueries(options: z.input<typeof voteSchema>): Promise<string | null> {
  const { queries, ...rest } = parseOptions("voteOnQueries()", voteSchema, options);
  const candidates: { sql: string; rows: Table["rows"]; votes: number }[] = [];
  for (const sql of new Set(queries)) {
    const { columns, rows, error } = await runQuery({ ...rest, sql });
    // An empty reply does not fail, but it selects nothing.
    if (error !== null || columns.length === 0) continue;
    const votes = queries.filter((query) => query === sql).length;
    const same = candidates.find((candidate) => sameResults(candidate.rows, rows, false));
    if (same) same.votes += votes;
    else candidates.push({ sql, rows, votes });
  }
  return candidates.sort((a, b) => b.votes - a.votes)[0]?.sql ?? null;
}

const MAX_CELL_LENGTH = 300;

function show({ rows, hasMore, error }: Table): string {
  if (error !== null) return `Error: ${error}`;
  const tuples = rows.map((row) => `(${row.map(showCell).join(", ")}${row.length === 1 ? "," : ""})`);
  if (hasMore) tuples.push("...");
  return tuples.length > 0 ? `[${tuples.join(", ")}]` : "";
}

function showCell(cell: Cell): string {
  const isLong = (typeof cell === "string" || cell instanceof Uint8Array) && cell.length > MAX_CELL_LENGTH;
  return isLong ? `${repr(cell.slice(0, MAX_CELL_LENGTH))}...` : repr(cell);
}
