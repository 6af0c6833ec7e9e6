import { mkdirSync, readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeSchema, findDatabase, findQuestions, runQuery, spiderTaskSchema } from "@agl/env-spider";
import Database from "libsql";
import { describe, expect, test } from "vitest";
import { create, database, ENDLESS, folder } from "./databases.js";

const run = (sql, options = {}) => runQuery({ database, sql, ...options });
const COUNT = "SELECT count(*) FROM singer";

test.each([
  ["SELECT age, country FROM singer LIMIT 2", "[(30, 'France'), (25, 'Sweden')]"],
  ["SELECT DISTINCT country FROM singer; -- done", "[('France',), ('Sweden',)]"],
  ["SELECT NULL, 2.0, 1e-5, 1e16, 9e999, x'00275c', x''", `[(None, 2.0, 1e-05, 1e+16, inf, b"\\x00'\\\\", b'')]`],
  ["SELECT 'it''s', 'é' || char(10), ''", `[("it's", 'é\\n', '')]`],
  ["SELECT printf('%.400c', 'a')", `[('${"a".repeat(300)}'...,)]`],
  ["SELECT 1 WHERE 0", ""],
  ["SELECT nope FROM singer", "Error: no such column: nope"],
  ["SELECT 1; SELECT 2", "Error: only one statement can be run at a time"],
])("shows the result of %s", async (sql, text) => {
  expect((await run(sql)).text).toBe(text);
});

describe("limits", () => {
  test("a write reaches neither the file nor the next query", async () => {
    const before = readFileSync(database);
    for (const sql of ["DELETE FROM singer", "DROP TABLE singer", "PRAGMA user_version = 7"]) {
      expect((await run(sql)).error).toBeNull();
      expect((await run(`SELECT (${COUNT}), user_version FROM pragma_user_version`)).rows).toEqual([[3n, 0n]]);
    }
    expect(readFileSync(database)).toEqual(before);
  });

  test("no query attaches a file, makes one or changes a limit", async () => {
    const other = create("other.sqlite", "CREATE TABLE secret (a)");
    const files = readdirSync(folder);
    const attempts = [`ATTACH '${other}' AS other`, `VACUUM INTO '${folder}/copy'`, "PRAGMA Hard_Heap_Limit = 1"];
    for (const sql of attempts) expect((await run(sql)).error).toMatch(/authoriz/);
    expect(readdirSync(folder)).toEqual(files);
    expect((await run(COUNT)).rows).toEqual([[3n]]);
  });

  test("endless rows stop at `maxRows`", async () => {
    const result = await run(`${ENDLESS} SELECT i FROM n`, { maxRows: 2 });
    expect(result).toMatchObject({ columns: ["i"], hasMore: true, text: "[(1,), (2,), ...]" });
  });

  test.each([
    ["one value", "SELECT zeroblob(900000000)"],
    ["a sort", `${ENDLESS} SELECT zeroblob(1000000) || i FROM n ORDER BY -i`],
    ["the rows", `${ENDLESS} SELECT zeroblob(10000000) FROM n`],
  ])("memory runs out for %s", async (_, sql) => {
    expect((await run(sql)).error).toBe("out of memory");
    expect((await run(COUNT)).rows).toEqual([[3n]]);
  });

  test.each([
    ["an endless query", `${ENDLESS} SELECT max(i) FROM n`],
    ["one slow call", "SELECT instr(printf('%.9000000c', 'a'), printf('%.900000c', 'a') || 'b')"],
  ])("time runs out for %s", async (_, sql) => {
    expect((await run(sql, { timeoutSeconds: 0.3 })).text).toBe("Error: the query ran for more than 0.3 s");
  });

  test("endless queries hold up no other, and end with their signal", async () => {
    const stop = new AbortController();
    const options = { signal: stop.signal, timeoutSeconds: 3600 };
    const endless = Promise.allSettled([1, 2, 3].map(() => run(`${ENDLESS} SELECT max(i) FROM n`, options)));
    expect((await run(COUNT)).rows).toEqual([[3n]]);
    stop.abort("enough");
    expect((await endless).map(({ reason }) => reason)).toEqual(["enough", "enough", "enough"]);
  });
});

describe("a user's own database", () => {
  test("is read again once it changes", async () => {
    const own = create("own.db", "CREATE TABLE t (a)");
    expect((await run("SELECT a FROM u", { database: own })).error).toBe("no such table: u");
    create("own.db", "CREATE TABLE u AS SELECT 5 AS a");
    expect((await run("SELECT a FROM u", { database: own })).rows).toEqual([[5n]]);
  });

  test("may be in WAL mode, once its log is folded in", async () => {
    const path = join(folder, "wal.db");
    const writer = new Database(path);
    writer.exec("PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT 5 AS a");
    await expect(run("SELECT a FROM t", { database: path })).rejects.toThrow("wal_checkpoint(TRUNCATE)");
    writer.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    expect((await run("SELECT a FROM t", { database: path })).rows).toEqual([[5n]]);
    writer.close();
  });

  test.each([
    ["There is no file", () => {}],
    ["is not a SQLite database", (path) => writeFileSync(path, "CREATE TABLE t (a);")],
    ["cannot be read", (path) => writeFileSync(path, readFileSync(database).subarray(0, 200))],
    ["UTF-16", (_, name) => create(name, "PRAGMA encoding = 'UTF-16le'; CREATE TABLE t (a)")],
    ["limit of 1 GiB", (path, name) => create(name, "CREATE TABLE t (a)") && truncateSync(path, 2 ** 30 + 1)],
  ])("is refused with “%s”", async (message, write) => {
    const name = `${Buffer.from(message).toString("hex")}.db`;
    write(join(folder, name), name);
    const error = await run("SELECT 1", { database: join(folder, name) }).catch((error) => error);
    expect(error).toMatchObject({ name: "AglError", message: expect.stringContaining(message) });
  });

  test("is described by its tables and views, whatever their names", async () => {
    const odd = create(
      "odd.db",
      `CREATE TABLE "order ""lines""" (id INTEGER PRIMARY KEY AUTOINCREMENT, "unit price" REAL, größe TEXT);
       INSERT INTO "order ""lines""" VALUES (1, 2, 'a' || char(10) || '*/');
       CREATE VIEW cheap AS SELECT id FROM "order ""lines""";
       CREATE VIEW broken AS SELECT * FROM gone;
       CREATE VIRTUAL TABLE notes USING fts5(body);`,
    );
    expect(await describeSchema({ database: odd, style: "compact" })).toBe(
      'cheap(id)\nnotes(body)\n"order ""lines"""(id, "unit price", größe)',
    );
    expect(await describeSchema({ database: odd })).toContain("id\tunit price\tgröße\n1\t2.0\ta * /\n*/");
  });
});

test("the full schema has each CREATE statement and three rows", async () => {
  const rows = "name\tage\tcountry\nAna\t30\tFrance\nBo\t25\tSweden\nCy\t41\tFrance";
  expect(await describeSchema({ database })).toBe(
    `CREATE TABLE singer (name TEXT, age INT, country TEXT)\n\n/*\n3 rows from singer table:\n${rows}\n*/`,
  );
});

test("finds questions and databases in Spider's layout, and says what is missing", () => {
  mkdirSync(join(folder, "test_database/Shop"), { recursive: true });
  const shop = create("test_database/Shop/Shop.sqlite", "CREATE TABLE t (a)");
  writeFileSync(join(folder, "dev.parquet"), "");
  expect(findDatabase(folder, "Shop")).toBe(shop);
  expect(findQuestions(folder, "dev")).toBe(join(folder, "dev.parquet"));
  expect(() => findDatabase(folder, "zoo")).toThrow("database/zoo/zoo.sqlite");
  expect(() => findQuestions(folder, "train")).toThrow("train_spider.json");
  expect(spiderTaskSchema.safeParse({ db_id: "../Shop", question: "?", query: ";" }).success).toBe(false);
});
