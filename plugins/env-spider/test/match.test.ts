import { readFileSync } from "node:fs";
import { join } from "node:path";
import { executionMatch, findDatabase } from "@agl/env-spider";
import fc from "fast-check";
import { expect, test } from "vitest";
import { database, ENDLESS } from "./databases.js";

const match = (gold, predicted, options = {}) => executionMatch({ database, gold, predicted, ...options });
const NAMES = "SELECT name FROM singer";
const NOTHING = `${NAMES} WHERE age > 99`;

test.each([
  ["operators with a space are repaired", `${NAMES} WHERE age >= 30`, `${NAMES} WHERE age > = 30`, true],
  ["but not with two", `${NAMES} WHERE age >= 30`, `${NAMES} WHERE age >  = 30`, false],
  ["the repair reaches into strings", "SELECT 'a ! = b'", "SELECT 'a != b'", true],
  ["what follows the first statement is ignored", NAMES, `${NAMES}; That's all.`, true],
  ["a quoted or commented semicolon ends nothing", "SELECT ';', 1", "SELECT /* ; */ ';' AS [;], -- ;\n 1", true],
  ["blank text is no match", NOTHING, " \n", false],
  ["a lone semicolon has no rows", NOTHING, ";", true],
  ["nor has a lone comment", NOTHING, "-- none", true],
  ["nor a statement that writes", NOTHING, "CREATE TABLE scratch (a)", true],
  ["DISTINCT is dropped", "SELECT count(country) FROM singer", "SELECT count(DiStInCt country) FROM singer", true],
  ["but not from strings or longer words", "SELECT 'dis' || 'tinct'", "SELECT 'distinct' AS distinct_word", true],
  ["even where that breaks the query", "SELECT 1", "SELECT 1 IS DISTINCT FROM 2", false],
  ["the current year is 2020", "SELECT 2019", "SELECT year ( curdate() ) - 1", true],
  ["which eats the space after it", "SELECT 2020 FROM singer", "SELECT YEAR(CURDATE()) FROM singer", false],
  ["double quotes are a column, or else a string", `${NAMES} WHERE age = 25`, `${NAMES} WHERE "name" = "Bo"`, true],
  ["invalid UTF-8 is dropped", "SELECT 'aé'", "SELECT CAST(x'61ffe282c3a9eda080' AS TEXT)", true],
  ["a real U+FFFD is not", "SELECT 'a'", "SELECT CAST(x'61efbfbdff' AS TEXT)", false],
  ["nor a byte order mark", "SELECT 'a'", "SELECT CAST(x'efbbbf61' AS TEXT)", false],
  ["nor a NUL", "SELECT 'a'", "SELECT CAST(x'6100' AS TEXT)", false],
  ["a parameter is an error", "SELECT NULL", "SELECT :name", false],
  ["a failing gold does not match itself", "SELECT nope", "SELECT nope", false],
  ["order counts if the gold has ORDER BY", `${NAMES} ORDER BY age`, NAMES, false],
  ["even in a comment", `${NAMES} -- order by`, `${NAMES} ORDER BY age`, false],
  ["but not with two spaces", `${NAMES} ORDER  BY age`, NAMES, true],
  ["or in the prediction alone", NAMES, `${NAMES} ORDER BY age`, true],
  ["empty results match whatever their columns", NOTHING, "SELECT 1, 2 WHERE 0", true],
  ["an extra column is no match", NAMES, "SELECT name, name FROM singer", false],
  ["duplicates count", "VALUES (1), (1), (2)", "VALUES (1), (2), (2)", false],
  ["whole reals equal integers", "SELECT 1, 2, 0", "SELECT 1.0, 2.0, 0.0", true],
  ["zero has no sign", "SELECT 0", "SELECT -0.0", true],
  ["all 64 bits count", "SELECT 9007199254740993", "SELECT 9007199254740992.0", false],
  ["a number is no text", "SELECT 1", "SELECT '1'", false],
  ["a text is no blob", "SELECT 'a'", "SELECT x'61'", false],
  ["NULL is not its name", "SELECT NULL", "SELECT 'None'", false],
  ["cells that sort apart as text are turned away", "SELECT 1, 10", "SELECT 1.0, 10", false],
  ["as 1e+16 does from its digits", "SELECT 10000000000000000, 15", "SELECT 1e16, 15", false],
  ["one order of columns serves all rows", "VALUES (1, 2), (3, 4)", "VALUES (2, 1), (3, 4)", false],
])("%s", async (_, gold, predicted, expected) => {
  expect(await match(gold, predicted)).toBe(expected);
});

test("agrees with trying every order of the columns", async () => {
  const orders = (items) =>
    items.length === 0
      ? [[]]
      : items.flatMap((item, i) => orders(items.toSpliced(i, 1)).map((rest) => [item, ...rest]));
  const table = fc.array(fc.array(fc.nat(1), { minLength: 4, maxLength: 4 }), { minLength: 3, maxLength: 3 });
  const all = orders([0, 1, 2, 3]);
  const values = (rows) => `VALUES ${rows.map((row) => `(${row})`)}`;
  const verdicts = new Set();
  const rowOrders = fc.array(fc.constantFrom(...all), { minLength: 1, maxLength: 2 });
  const property = fc.asyncProperty(table, rowOrders, fc.boolean(), fc.boolean(), async (gold, by, flip, ordered) => {
    const mixed = gold.map((row, i) => by[i % by.length].map((column) => row[column]));
    const predicted = flip ? mixed.reverse() : mixed;
    const spell = (rows) => (ordered ? rows.map(String) : rows.map(String).sort()).join(";");
    const expected = all.some((order) => spell(predicted.map((row) => order.map((i) => row[i]))) === spell(gold));
    verdicts.add(expected);
    expect(await match(values(gold) + (ordered ? " -- order by" : ""), values(predicted))).toBe(expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
  expect(verdicts.size).toBe(2);
});

test("pairs up 60 columns that are nearly all alike", async () => {
  const wide = (...rows) => `VALUES ${rows.map((end) => `(${[...Array(58).fill(7), ...end]})`)}`;
  expect(await match(wide([1, 2], [3, 4]), wide([4, 3], [2, 1]))).toBe(true);
  expect(await match(wide([1, 2], [3, 4]), wide([1, 4], [3, 2]))).toBe(false);
});

test("a query past a limit is no match", async () => {
  expect(await match(NAMES, `${ENDLESS} SELECT i FROM n`)).toBe(false);
  expect(await match(NAMES, `${ENDLESS} SELECT max(i) FROM n`, { timeoutSeconds: 0.2 })).toBe(false);
  expect(await match(NAMES, NAMES, { maxRows: 2 })).toBe(false);
  expect(await match(NAMES, NAMES, { maxRows: 3 })).toBe(true);
});

test.skipIf(!process.env.AGL_TEST_DATA)("gives the verdicts recorded from Spider's evaluator", async () => {
  const dir = join(process.env.AGL_TEST_DATA, "spider");
  const lines = readFileSync(join(dir, "exec-match-verdicts.jsonl"), "utf8").trim().split("\n");
  const recorded = lines.map((line) => JSON.parse(line));
  const ours = recorded.map(async (pair) => {
    const verdict = await match(pair.gold, pair.pred, { database: findDatabase(dir, pair.db_id) });
    return { ...pair, match: verdict };
  });
  expect(await Promise.all(ours)).toEqual(recorded);
});
