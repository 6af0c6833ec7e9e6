// Prints the table of docs/data.md: what a task file costs to load, beside the bare parser of its format.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parquetWriteBuffer } from "hyparquet-writer";
import Papa from "papaparse";
import { build } from "tsup";

type Task = Record<"id" | "question" | "answer", string>;
type Cost = Record<"rows" | "seconds" | "megabytes", number>;

const column = (tasks: Task[], name: keyof Task) => ({ name, data: tasks.map((task) => task[name]) });
const WRITERS: Record<string, (tasks: Task[]) => string | Uint8Array> = {
  jsonl: (tasks) => tasks.map((task) => JSON.stringify(task)).join("\n"),
  json: (tasks) => JSON.stringify(tasks),
  csv: (tasks) => Papa.unparse(tasks),
  parquet(tasks) {
    const columnData = [column(tasks, "id"), column(tasks, "question"), column(tasks, "answer")];
    return new Uint8Array(parquetWriteBuffer({ columnData }));
  },
};

function taskAt(n: number): Task {
  const question = `A café sells ${n} rolls, then ${n % 97} more. How many rolls does it sell in all?`;
  return { id: String(n).padStart(8, "0"), question, answer: String(n + (n % 97)) };
}

function measure(way: string, path: string, rows: number): Cost {
  const cost: Cost = JSON.parse(execFileSync(process.execPath, [program, way, path], { encoding: "utf8" }));
  if (cost.rows !== rows) throw new Error(`${way} read ${cost.rows} of ${rows} rows from ${path}.`);
  return cost;
}

const folder = mkdtempSync(join(tmpdir(), "agl-bench-"));
const program = join(folder, "measure.mjs");
try {
  // The loader is no export of @agl/core, so it is bundled from source.
  await build({
    entry: { measure: fileURLToPath(new URL("measure.ts", import.meta.url)) },
    outDir: folder,
    outExtension: () => ({ js: ".mjs" }),
    format: "esm",
    noExternal: [/./],
    esbuildOptions: (options) => Object.assign(options, { conditions: ["agl-source"], mainFields: ["module", "main"] }),
    banner: { js: 'import { createRequire as r } from "node:module"; const require = r(import.meta.url);' },
    config: false,
    silent: true,
  });
  console.log("| Format | Rows | Bare parser | AGL | Time ratio | With a schema and `val: 0.2` |");
  console.log("| --- | ---: | ---: | ---: | ---: | ---: |");
  for (const [format, write] of Object.entries(WRITERS)) {
    for (const rows of [100_000, 1_000_000]) {
      const path = join(folder, `tasks.${format}`);
      writeFileSync(path, write(Array.from({ length: rows }, (_, n) => taskAt(n))));
      const [bare, plain, checked] = [
        measure("bare", path, rows),
        measure("plain", path, rows),
        measure("checked", path, rows),
      ];
      const show = ({ seconds, megabytes }: Cost) => `${seconds.toFixed(2)} s, ${megabytes.toFixed(0)} MB`;
      const ratio = (plain.seconds / bare.seconds).toFixed(1);
      console.log(
        `| ${[format, rows.toLocaleString("en"), show(bare), show(plain), ratio, show(checked)].join(" | ")} |`,
      );
    }
  }
} finally {
  rmSync(folder, { recursive: true });
}
