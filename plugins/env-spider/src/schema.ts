import { parseOptions } from "@agl/types";
import { z } from "zod";
import { type Cell, str } from "./python.js";
import { runQuery } from "./queries.js";

const optionsSchema = z.strictObject({
  database: z.string().min(1).describe("The path of a SQLite file."),
  style: z
    .enum(["full", "compact"])
    .default("full")
    .describe("`full` is each CREATE statement with three rows. `compact` is a line of column names for each table."),
});

const TABLES = `
  SELECT name, sql FROM sqlite_schema JOIN pragma_table_list AS list USING (name)
  WHERE list.type != 'shadow' AND name NOT GLOB 'sqlite_*' AND sqlite_schema.type IN ('table', 'view')
  ORDER BY name`;
const SAMPLE_ROWS = 3;
const MAX_CELL_LENGTH = 100;

/** A database's tables and views, as text for a prompt. */
export async function describeSchema(options: z.input<typeof optionsSchema>): Promise<string> {
  const { database, style } = parseOptions("describeSchema()", optionsSchema, options);
  const tables = await runQuery({ database, sql: TABLES, maxRows: Number.MAX_SAFE_INTEGER });
  const entries = await Promise.all(
    tables.rows.map(async ([table, definition]) => {
      const name = String(table);
      const sql = `SELECT * FROM ${quoted(name)} LIMIT ${style === "full" ? SAMPLE_ROWS : 0}`;
      const { columns, rows, error } = await runQuery({ database, sql });
      // What cannot be read, such as a view of a table that is gone, is of no use to a query.
      if (error !== null) return [];
      if (style === "compact") return `${plain(name)}(${columns.map(plain).join(", ")})`;
      const lines = [columns, ...rows].map((row) => row.map(sample).join("\t"));
      return `${definition}\n\n/*\n${rows.length} rows from ${name} table:\n${lines.join("\n")}\n*/`;
    }),
  );
  return entries.flat().join(style === "full" ? "\n\n" : "\n");
}

const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;
const plain = (name: string) => (/^[\p{L}_][\p{L}\d_]*$/u.test(name) ? name : quoted(name));

/** A cell keeps to its line and column, and cannot close the comment that it stands in. */
function sample(cell: Cell): string {
  const start = cell instanceof Uint8Array ? cell.subarray(0, MAX_CELL_LENGTH) : cell;
  return str(start).slice(0, MAX_CELL_LENGTH).replace(/\s/g, " ").replaceAll("*/", "* /");
}
