import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readRecords, readText } from "@agl/utils";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";

const folder = mkdtempSync(join(tmpdir(), "agl-utils-"));
afterAll(() => rmSync(folder, { recursive: true }));

function file(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const TEXT = "Où ? 😀\r\n";
const marked = (encoding) => Buffer.from(`\ufeff${TEXT}`, encoding);

test.each([
  ["UTF-8", TEXT],
  ["UTF-8 with a mark", marked("utf8")],
  ["UTF-16LE", marked("utf16le")],
  ["UTF-16BE", marked("utf16le").swap16()],
])("text in %s is read as it was written", async (_, content) => {
  expect(await readText(file("a.txt", content))).toBe(TEXT);
});

test("a NUL that a fixed-width export left in a cell is kept", async () => {
  expect(await readText(file("a.csv", "name\nAda\0"))).toBe("name\nAda\0");
});

test.each([
  ["Latin-1", Buffer.from("café", "latin1")],
  ["UTF-16 without a mark", Buffer.from("cafe", "utf16le")],
])("text in %s is refused with the remedy", async (_, content) => {
  await expect(readText(file("a.txt", content))).rejects.toThrow(/a\.txt: the text is not UTF-8.*Save it as UTF-8/);
});

test("comments and trailing commas change no record, whatever its strings hold", async () => {
  const text = fc.string({ unit: fc.constantFrom("//", "/*", "*/", ",", "]", "}", '"', "\\", "NaN", "1e999", "a") });
  const records = fc.array(fc.record({ text, list: fc.array(text) }, { noNullPrototype: true }), { minLength: 1 });
  const property = fc.asyncProperty(records, fc.constantFrom(" ", " /* ] */ "), async (records, gap) => {
    const lines = records.map((record) => `${gap}${JSON.stringify(record).slice(0, -1)},${gap}},${gap}// "`);
    expect((await readRecords(file("a.jsonl", lines.join("\n")))).values).toEqual(records);
    expect((await readRecords(file("a.json", `// [\n[${lines.join("\n")}\n]`))).values).toEqual(records);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test.each([
  ["a.jsonl", '// Mine\n\n{"a": 1}\nnull', [{ a: 1 }, null], "a.jsonl, line 4"],
  ["a.jsonl", "[1, 2]\n[3, 4]", [1, 3].map((n) => [n, n + 1]), "a.jsonl, line 2"],
  ["a.jsonl", "[\n1,\n2\n]", [1, 2], "a.jsonl, item 2"],
])("%s with %j gives each record its place", async (name, content, expected, place) => {
  const { values, locate } = await readRecords(file(name, content));
  expect([values, locate(1)]).toEqual([expected, join(folder, place)]);
});

test.each([
  ['{\n  "data": [1, 2]\n}', "If `data` lists them, save that array alone."],
  ['{\n  "a": 1\n}', "Wrap a single one in [ ]."],
  ['{"a": 1\n{"a": 2}', "line 1, column 8"],
])("%j is refused with the remedy or the place", async (content, message) => {
  await expect(readRecords(file("a.jsonl", content))).rejects.toThrow(message);
});
