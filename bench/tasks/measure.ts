// Loads one file in one way, in a process of its own, and prints what it cost.
import { readFileSync } from "node:fs";
import { extname } from "node:path";
import { parquetReadObjects } from "hyparquet";
import Papa from "papaparse";
import { z } from "zod";
import { loadTasks } from "../../packages/core/src/tasks/index.js";

const [way = "", path = ""] = process.argv.slice(2);
const text = () => readFileSync(path, "utf8");

async function bare(): Promise<unknown[]> {
  const format = extname(path);
  if (format === ".parquet") return parquetReadObjects({ file: new Uint8Array(readFileSync(path)).buffer });
  if (format === ".json") return JSON.parse(text());
  if (format === ".csv") return Papa.parse(text(), { header: true }).data;
  const lines = text().split("\n");
  return lines.map((line) => JSON.parse(line));
}

async function agl(): Promise<unknown[]> {
  const checks = { task: z.object({ question: z.string(), answer: z.coerce.number() }), val: 0.2 };
  const { train, val } = await loadTasks(
    { train: path, ...(way === "checked" && checks) },
    { root: ".", log: console },
  );
  return train.concat(val);
}

const [start, idle] = [performance.now(), process.memoryUsage.rss()];
const { length: rows } = await (way === "bare" ? bare() : agl());
const seconds = (performance.now() - start) / 1000;
console.log(JSON.stringify({ rows, seconds, megabytes: (process.resourceUsage().maxRSS * 1024 - idle) / 1e6 }));
