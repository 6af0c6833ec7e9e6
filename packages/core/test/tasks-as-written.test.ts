import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { parquetWriteBuffer } from "hyparquet-writer";
import { afterAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { loadTasks } from "../src/tasks/load.js";

const root = mkdtempSync(join(tmpdir(), "agl-tasks-"));
afterAll(() => rmSync(root, { recursive: true }));

async function read(name, content, task) {
  writeFileSync(join(root, name), content);
  return (await loadTasks({ train: name, task }, { root, log: { info() {}, warn() {} } })).train;
}

const seeded = { seed: 1, numRuns: 200 };
const tsv = (rows) => ["left\tright", ...rows.map(({ left, right }) => `${left}\t${right}`)].join("\n");

describe("a tab-separated file with no quoting", () => {
  const speech = ["One", '"Two', "Three", "Four", 'Five"'].map((right, index) => ({ left: `${index}`, right }));

  test("is refused where a quotation over several rows could be one cell", async () => {
    await expect(read("t.tsv", tsv(speech))).rejects.toThrow(/row 3: a quote opens here and closes on a later line/);
  });

  test("keeps its rows and quotes once any quote shows what it is", async () => {
    const rows = [...speech, { left: '"Hi"', right: 'She said "no".' }];
    expect(await read("t.tsv", tsv(rows))).toEqual(rows);
  });

  test("never loses a row", async () => {
    const cell = fc.stringMatching(/^ {0,2}"?[ab]{1,2}"? ?$/);
    const rows = fc.array(fc.record({ left: cell, right: cell }), { minLength: 1, maxLength: 5 });
    const property = fc.asyncProperty(rows, (rows) =>
      read("t.tsv", tsv(rows)).then(
        (tasks) => tasks.length === rows.length,
        (error) => error.message.includes("a quote opens here"),
      ),
    );
    await fc.assert(property, { ...seeded, numRuns: 1000 });
  });
});

test.each([
  ["english,german\nhouse,Haus\ntext,Text\ndog,Hund", ["house", "text", "dog"]],
  ["english,german\nquestion,answer", ["question"]],
])("a row of usual words is no header: %j", async (content, words) => {
  expect((await read("t.csv", content)).map(({ english }) => english)).toEqual(words);
});

test("a cell keeps its spaces, unless the header shows that they are padding", async () => {
  expect(await read("t.csv", "code,next\n    return x, is ")).toEqual([{ code: "    return x", next: " is " }]);
  expect(await read("t.csv", "code, next\nreturn x , is")).toEqual([{ code: "return x", next: "is" }]);
  await expect(read("t.csv", "q,n\nx, ", z.object({ n: z.coerce.number() }))).rejects.toThrow('read " " as 0');
});

describe("no number loses a digit", () => {
  test.each(["3.14159265358979323846", "9007199254740993.0", "-1.00000000000000000001e5", "1e400", "1e-400"])(
    "JSON's %s arrives as text",
    async (number) => expect(await read("t.jsonl", `{"n": [${number}]}`)).toEqual([{ n: [number] }]),
  );

  test("a double stays a number, however it was printed", async () => {
    const property = fc.asyncProperty(fc.double({ noNaN: true, noDefaultInfinity: true }), async (double) => {
      const n = double || 0;
      const line = `{"n": [${n.toExponential()}, ${n.toExponential(16)}, ${n.toExponential(18)}]}`;
      expect(await read("t.jsonl", line)).toEqual([{ n: [n, n, n] }]);
    });
    await fc.assert(property, seeded);
  });

  test("a schema may not round one", async () => {
    const n = z.coerce.number();
    await expect(read("t.csv", "n\n9007199254740993", z.object({ n }))).rejects.toThrow(
      /row 2, column `n`: .*would round/,
    );
    const nested = read("t.jsonl", '{"n": [1, 9007199254740993]}', z.object({ n: z.array(n) }));
    await expect(nested).rejects.toThrow(/key `n` at `1`: .*would round/);
  });

  test("nor does Parquet, in decimals or times", async () => {
    const optional = { repetition_type: "OPTIONAL" };
    const decimal = { ...optional, converted_type: "DECIMAL", scale: 2 };
    const schema = [
      { name: "root", num_children: 3 },
      { name: "price", type: "INT64", precision: 18, ...decimal },
      { name: "sums", converted_type: "LIST", num_children: 1, ...optional },
      { name: "list", repetition_type: "REPEATED", num_children: 1 },
      { name: "element", type: "FIXED_LEN_BYTE_ARRAY", type_length: 16, precision: 38, ...decimal },
      { name: "at", type: "INT64", converted_type: "TIMESTAMP_MICROS", ...optional },
    ];
    const columns = {
      price: [999999999999999999n, -5n],
      sums: [[-(10n ** 30n) - 1n, 150n], null],
      at: [1_000_001n, -1n],
    };
    const columnData = Object.entries(columns).map(([name, data]) => ({ name, data }));
    expect(await read("t.parquet", new Uint8Array(parquetWriteBuffer({ columnData, schema })))).toEqual([
      { price: "9999999999999999.99", sums: [`-1${"0".repeat(28)}.01`, 1.5], at: "1970-01-01T00:00:01.000001Z" },
      { price: -0.05, sums: null, at: "1969-12-31T23:59:59.999999Z" },
    ]);
  });
});
