import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "libsql";
import { afterAll } from "vitest";

export const folder = mkdtempSync(join(tmpdir(), "agl spider é "));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

/** Writes a database with another build of SQLite than the one under test. */
export function create(name, sql) {
  const path = join(folder, name);
  const db = new Database(path);
  db.exec(sql);
  db.close();
  return path;
}

export const database = create(
  "singers.sqlite",
  `CREATE TABLE singer (name TEXT, age INT, country TEXT);
   INSERT INTO singer VALUES ('Ana', 30, 'France'), ('Bo', 25, 'Sweden'), ('Cy', 41, 'France');`,
);

export const ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";
