// Prints the table of docs/spider.md: execution matches a second, beside Python's sqlite3 fetching the same queries.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { executionMatch, findDatabase } from "@agl/env-spider";

type Recorded = { db_id: string; gold: string; pred: string; match: boolean };

if (!process.env.AGL_TEST_DATA) throw new Error("Set AGL_TEST_DATA to a folder whose spider/ has recorded verdicts.");
const dir = join(process.env.AGL_TEST_DATA, "spider");
const pairs = readFileSync(join(dir, "exec-match-verdicts.jsonl"), "utf8")
  .trim()
  .split("\n")
  .map((line): Recorded => JSON.parse(line))
  .map(({ db_id, gold, pred, match }) => ({ database: findDatabase(dir, db_id), gold, predicted: pred, match }));

async function check({ match, ...pair }: (typeof pairs)[number]): Promise<void> {
  if ((await executionMatch(pair)) !== match) throw new Error(`The verdict differs for ${JSON.stringify(pair)}.`);
}

async function seconds(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

async function inTurn(): Promise<void> {
  for (const pair of pairs) await check(pair);
}

const peer = fileURLToPath(new URL("peer.py", import.meta.url));
const bare = Number(execFileSync("python3", [peer], { input: JSON.stringify(pairs), encoding: "utf8" }));
const times = {
  "Python's `sqlite3`, fetching only": bare,
  "One at a time, from a cold start": await seconds(inTurn),
  "One at a time": await seconds(inTurn),
  "All at once": await seconds(() => Promise.all(pairs.map(check))),
};

console.log(`All ${pairs.length} verdicts agree.\n\n| Way | Pairs a second | Time ratio |\n| --- | ---: | ---: |`);
for (const [way, time] of Object.entries(times)) {
  console.log(`| ${way} | ${Math.round(pairs.length / time)} | ${(time / bare).toFixed(1)} |`);
}
