import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { storeContract } from "@agl/testing";
import { createSpan } from "@agl/types";
import Database from "libsql";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { sqliteStore } from "../src/index.js";

const folder = mkdtempSync(join(tmpdir(), "agl-sqlite-"));
afterAll(() => rmSync(folder, { recursive: true }));
const newPath = () => join(folder, `${crypto.randomUUID()}.sqlite`);

function open(path) {
  const store = sqliteStore({ path });
  onTestFinished(store.close);
  return store;
}

function execute(path, sql) {
  const db = new Database(path);
  db.exec(sql);
  db.close();
}

/** Runs `code` in another process, with `store` open. `limit` is a shell command that comes first. */
async function inProcess(path, code, limit = "true") {
  const module = new URL("../dist/index.js", import.meta.url).href;
  const program = `const store = (await import(process.argv[1])).sqliteStore(process.argv[2]); ${code}`;
  const node = [process.execPath, "--input-type=module", "-e", program, module, path];
  const { stdout } = await promisify(execFile)("sh", ["-c", `${limit} && exec "$@"`, "sh", ...node]);
  return JSON.parse(stdout);
}

storeContract("SQLite", () => sqliteStore(newPath()));

test("touches no file until it is used, and then makes the folder too", async () => {
  const path = join(folder, "new", "folder", "store.sqlite");
  const store = open(path);
  await sleep(20);
  expect(existsSync(join(folder, "new"))).toBe(false);
  await store.listRollouts();
  expect(existsSync(path)).toBe(true);
});

test("once closed, the file alone holds the queue, the spans and the deadlines", async () => {
  const [path, copy] = [newPath(), newPath()];
  const before = open(path);
  await before.enqueue(["a", "c", "b"].map((id) => ({ id, input: id })));
  const [{ attempt }] = await before.claim({ leaseMs: 200 });
  const spans = await before.appendSpans([createSpan(attempt, "step", {})]);
  await before.close();
  writeFileSync(copy, readFileSync(path));

  const after = open(copy);
  expect(await after.wait(["a"])).toMatchObject([{ attempt: { status: "unresponsive" } }]);
  expect(await after.listSpans("a")).toEqual(spans);
  expect(await after.reserveSequence("a")).toBe(2);
  expect(await after.claim({ limit: 3 })).toMatchObject([{ id: "c" }, { id: "b" }]);
});

test("wakes claims and waits for another connection's writes, and minds its leases", async () => {
  const path = newPath();
  const [trainer, runner] = [open(path), open(path)];
  const claiming = runner.claim({ waitMs: 60_000, leaseMs: 100 });
  await sleep(50);
  await trainer.enqueue([{ id: "a", input: 0 }]);
  await claiming;
  await runner.close();
  expect(await trainer.wait(["a"])).toMatchObject([{ status: "failed" }]);

  await trainer.enqueue([{ id: "b", input: 0 }]);
  const waiting = trainer.wait(["b"]);
  await sleep(50);
  await open(path).updateRollout("b", { status: "cancelled" });
  expect(await waiting).toMatchObject([{ status: "cancelled" }]);
});

test("each connection reads what another has just written to a rollout that it had read before", async () => {
  const path = newPath();
  const [one, two] = [open(path), open(path)];
  await one.enqueue([{ id: "a", input: 0 }]);
  const numbers = [];
  for (const store of [one, two, one, one, two]) numbers.push(await store.reserveSequence("a"));
  expect(numbers).toEqual([1, 2, 3, 4, 5]);
  await one.claim();
  expect(await two.listAttempts("a")).toHaveLength(1);
  await one.deleteRollouts(["a"]);
  await expect(two.reserveSequence("a")).rejects.toMatchObject({ code: "AGL_NOT_FOUND" });
});

test("processes that create and share one file claim each rollout once, and exit without closing it", async () => {
  const path = newPath();
  const work = `
    await store.enqueue(Array.from({ length: 300 }, (_, n) => ({ id: "r" + n, input: n })));
    const mine = [];
    for (let claimed; ([claimed] = await store.claim({ leaseMs: 600000 })), claimed; ) mine.push(claimed.id);
    console.log(JSON.stringify(mine));`;
  const claimed = (await Promise.all([1, 2, 3].map(() => inProcess(path, work)))).flat();
  expect([claimed.length, new Set(claimed).size]).toEqual([300, 300]);
});

test("with no room left, a write fails clearly, its neighbours do not, and the store goes on", async () => {
  const path = newPath();
  const work = `
    process.on("SIGXFSZ", () => {});
    await store.enqueue([{ id: "before", input: 0 }]);
    const [big, small] = await Promise.allSettled([
      store.enqueue([{ id: "half", input: 0 }, { id: "big", input: "x".repeat(8e6) }]),
      store.enqueue([{ id: "beside", input: 0 }]),
    ]);
    await store.enqueue([{ id: "after", input: 0 }]);
    console.log(JSON.stringify({ code: big.reason.code, message: big.reason.message, small: small.status }));`;
  expect(await inProcess(path, work, "ulimit -f 2000")).toEqual({
    code: "AGL_STORAGE",
    message: expect.stringMatching(/\.sqlite could not be written .* disk may be full/),
    small: "fulfilled",
  });
  expect((await open(path).listRollouts()).items.map(({ id }) => id)).toEqual(["before", "beside", "after"]);
});

test.each([
  [
    "a newer format",
    "AGL_UNSUPPORTED",
    /format 2.*Upgrade/,
    `PRAGMA application_id = ${0x41474c73}; PRAGMA user_version = 2`,
  ],
  [
    "a newer format with a log",
    "AGL_UNSUPPORTED",
    /Upgrade/,
    `PRAGMA journal_mode = WAL; PRAGMA application_id = ${0x41474c73}; PRAGMA user_version = 9`,
  ],
  ["another program's database", "AGL_INVALID_INPUT", /another program/, "CREATE TABLE customers (name)"],
  ["a text file", "AGL_INVALID_INPUT", /not a SQLite file/, null],
])("refuses %s untouched", async (_, code, message, sql) => {
  const path = newPath();
  if (sql) execute(path, sql);
  else writeFileSync(path, "question,answer\n".repeat(50));
  const bytes = readFileSync(path);
  const store = open(path);
  await expect(store.enqueue([{ input: 0 }])).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  await store.close();
  expect(readFileSync(path).equals(bytes)).toBe(true);
});

test("explains a path that is a folder, and a misspelt option", async () => {
  await expect(open(folder).listRollouts()).rejects.toThrow(/Give the path of a file/);
  expect(() => sqliteStore({ pth: "x" })).toThrow(/Did you mean `path`/);
});
