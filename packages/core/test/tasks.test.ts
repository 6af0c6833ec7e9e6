import { mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type } from "arktype";
import fc from "fast-check";
import { parquetWriteBuffer } from "hyparquet-writer";
import Papa from "papaparse";
import * as v from "valibot";
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { z } from "zod";
import { loadTasks } from "../src/tasks/load.js";

const root = mkdtempSync(join(tmpdir(), "agl-tasks-"));
afterAll(() => rmSync(root, { recursive: true }));

let warnings = [];
beforeEach(() => {
  warnings = [];
});
const load = (sources) => loadTasks(sources, { root, log: { info() {}, warn: (text) => warnings.push(text) } });

async function read(name, content, task) {
  writeFileSync(join(root, name), content);
  return (await load({ train: name, task })).train;
}

const parquet = (...columnData) => new Uint8Array(parquetWriteBuffer({ columnData }));
const seeded = { seed: 1, numRuns: 150 };

describe("a spreadsheet", () => {
  const clean = 'id,question,answer\n007,"Où, exactement ?",1.50\n008,"Say ""hi""\nthen stop",TRUE\n';
  const tasks = [
    { id: "007", question: "Où, exactement ?", answer: "1.50" },
    { id: "008", question: 'Say "hi"\nthen stop', answer: "TRUE" },
  ];
  const separatedBy = (separator) => clean.replace(/,(?! )/g, separator);

  test.each([
    ["nothing unusual", clean],
    ["a byte order mark and CRLF", `\ufeff${clean.replaceAll("\n", "\r\n")}`],
    ["CR", clean.replaceAll("\n", "\r")],
    ["UTF-16 and tabs", Buffer.from(`\ufeff${separatedBy("\t")}`, "utf16le")],
    ["semicolons", separatedBy(";")],
    ["semicolons and bare commas", separatedBy(";").replace('"Où, exactement ?"', "Où, exactement ?")],
    ["a sep= line", `sep=|\n${separatedBy("|")}`],
    ["spaces around cells", separatedBy(" , ")],
    ["blank rows", `\n${clean.replace("\n008", "\n  \n,,\n008")},,\n`],
    ["a title", `Questions for March\n${clean}`],
    ["a padded title with a comma", `Questions, March;;\n;;\n${separatedBy(";")}`],
    ["export details", `Exported,2024-01-31\nBy,me\n\n${clean}`],
    ["group names above the header", `Input,,Result\n${clean}`],
    ["headers in another case", clean.replace("id,question,answer", "ID,Question ,ANSWER")],
    ["an empty last column", clean.replace(/(answer|1\.50|TRUE)\n/g, "$1,\n")],
    ["accents saved apart", clean.normalize("NFD")],
    ["a repeated header", clean.replace("\n008", "\nid,question,answer\n008")],
    ["a row of totals", `${clean}Total,,1.50\n`],
    ["a code fence", `\`\`\`csv\n${clean}\`\`\`\n`],
  ])("with %s loads like the clean one", async (_, content) => {
    expect(await read("t.CSV", content)).toEqual(tasks);
  });

  test.each([
    ["Capitals\ncity,country\nOslo,Norway", { city: "Oslo", country: "Norway" }],
    ["By,me\n\ncity,country,size\nOslo,Norway,S", { city: "Oslo", country: "Norway", size: "S" }],
    ["city,country\n\nOslo,Norway", { city: "Oslo", country: "Norway" }],
    ["prompt\nHello, world", { prompt: "Hello, world" }],
    ['My prompts\n\nPrompt\n"a\nb"', { prompt: "a\nb" }],
    [",question\n0,Why?", { index: "0", question: "Why?" }],
    ['a,b\n"Emma" is by?,5" wide', { a: '"Emma" is by?', b: '5" wide' }],
    ['a\tb\n"Open\t" x "', { a: '"Open', b: '" x "' }],
    ["Ground Truth,question,A\nx,y,z", { ground_truth: "x", question: "y", A: "z" }],
    ["__proto__,a\nx,y", JSON.parse('{"__proto__": "x", "a": "y"}')],
  ])("reads %j", async (content, task) => {
    expect(JSON.stringify(await read("t.csv", content))).toBe(JSON.stringify([task]));
  });

  test.each([
    ["a,b\n\nWhat, then?,4\n", /t\.csv, row 3, column 3: "4" has no header/],
    ["q,a\nA city, in France,Paris\nA city, in Spain,Madrid", /row 2, column 3/],
    ['a,b\n"x\ny",1\nz\n', /row 3, column `b`: the row \["z"\] ends after 1 of 2 cells/],
    ['a,b\n"open,1\n"next",2', /row 2, column `a`: the quotes do not pair up/],
    ['a,b\n1,"Say "hi""', /row 2, column `b`: the quotes/],
    ["a,b,a\n1,2,3", /two columns are named `a`/],
    ["What is 1+1?,2\nWhat is 2+2?,4", /row 1: .* looks like a task/],
    ["a,b\n", /holds no tasks/],
    [Buffer.from("a,b\ncafé,1", "latin1"), /not UTF-8.*CSV UTF-8/],
    [Buffer.from("a,b\nx,1", "utf16le"), /not UTF-8/],
  ])("refuses %j with the cause", async (content, message) => {
    await expect(read("t.csv", content)).rejects.toThrow(message);
  });

  test("says what it skips, and what may be no task", async () => {
    await read("t.csv", "March\nq,a,n\nx,y,1\nz,w,2\nChecked,,\nTotal,,3");
    const said = [/row 1: skipped "March"/, /row 6: skipped a row of totals/, /row 5: .*read as a task/];
    expect(warnings).toEqual(said.map((text) => expect.stringMatching(text)));
  });

  test("whatever another library writes comes back cell for cell", async () => {
    const cell = fc.string({ unit: fc.constantFrom(...'a0é ,;|"\n') });
    const rows = fc.array(fc.record({ key: fc.nat().map(String), left: cell, right: cell }), { minLength: 1 });
    const style = fc.record({
      delimiter: fc.constantFrom(",", ";", "\t"),
      newline: fc.constantFrom("\n", "\r\n"),
      quotes: fc.boolean(),
    });
    const property = fc.asyncProperty(rows, style, async (rows, style) => {
      expect(await read("t.csv", Papa.unparse(rows, style))).toEqual(rows);
    });
    await fc.assert(property, { ...seeded, numRuns: 500 });
  });
});

describe("JSON", () => {
  test("any tasks come back the same from lines and from an array", async () => {
    const tasks = fc.array(fc.dictionary(fc.string(), fc.oneof(fc.string(), fc.integer(), fc.array(fc.boolean()))), {
      minLength: 2,
    });
    const property = fc.asyncProperty(tasks, fc.constantFrom("t.json", "t.jsonl"), async (tasks, name) => {
      const lines = tasks.map((task) => JSON.stringify(task)).join("\r\n\r\n");
      for (const text of [lines, JSON.stringify(tasks, null, 2)]) {
        expect(JSON.stringify(await read(name, `\ufeff${text}`))).toBe(JSON.stringify(tasks));
      }
    });
    await fc.assert(property, seeded);
  });

  test("keeps every digit of a long integer, and joins accents", async () => {
    const line = '{"id": 12345678901234567890, "n": 1234567890123456, "q": "e\u0301 12345678901234567890"}';
    const task = { id: "12345678901234567890", n: 1234567890123456, q: "é 12345678901234567890" };
    expect(await read("t.jsonl", line)).toEqual([task]);
  });

  test.each([
    ["t.jsonl", '// Mine\n{"a": "// NaN,]", "b": [1,],},\n/* Old */\n{"a": NaN} // Later'],
    ["t.json", '// Mine\n[{"a": "// NaN,]", "b": [1]}, /* Old\n*/ {"a": NaN}, // Later\n]'],
    ["t.json", '```json\n[{"a": "// NaN,]", "b": [1]},\n{"a": null}]\n```\n'],
    ["t.jsonl", '```\n{"a": "// NaN,]", "b": [1]}\n{"a": null}\n```'],
  ])("a %s file that was typed, pasted or written by Python loads: %j", async (name, content) => {
    expect(await read(name, content)).toEqual([{ a: "// NaN,]", b: [1] }, { a: null }]);
  });

  test.each([
    ["t.jsonl", '{"a": 1}\n\n{"b": NaN, "a": Infinity}', /t\.jsonl, line 3, column 17: .*`Infinity}`/],
    ["t.jsonl", '{"a": 1}\n/* Old\n{"a": 2}\n*/', /t\.jsonl, line 2/],
    ["t.json", '[ // Mine\n{"a": 1},\n,{"a": 2}]', /t\.json, line 3, column 1/],
    ["t.json", '[{"a": 1},\n{"a": 2},\n', /t\.json, line 3, column 1/],
    ["t.json", '{"data": [1]}', /If `data` lists them/],
    ["t.jsonl", `{"a": ${"[".repeat(200)}${"]".repeat(200)}}`, /line 1, key `a`.*more than 100 levels/],
  ])("refuses a bad %s with the place", async (name, content, message) => {
    await expect(read(name, content)).rejects.toThrow(message);
  });
});

test("Parquet values become JSON without loss", async () => {
  const file = parquet(
    { name: "id", data: [7n, 2n ** 60n], type: "INT64" },
    { name: "text", data: ["é", null], type: "STRING" },
    { name: "score", data: [0.5, Number.NaN], type: "DOUBLE" },
    { name: "at", data: [new Date(0), null], type: "TIMESTAMP" },
    { name: "bytes", data: [Uint8Array.of(255), null], type: "BYTE_ARRAY" },
  );
  expect(await read("t.parquet", file)).toEqual([
    { id: 7, text: "é", score: 0.5, at: "1970-01-01T00:00:00.000Z", bytes: "/w==" },
    { id: "1152921504606846976", text: null, score: null, at: null, bytes: null },
  ]);
  await expect(read("t.parquet", file, z.object({ text: z.string() }))).rejects.toThrow(/row 2, column `text`/);
  await expect(read("t.parquet", file.slice(0, -9))).rejects.toThrow(/cannot be read as Parquet/);
});

test("a value may have millions of escapes", async () => {
  const q = '"'.repeat(5e6);
  expect(await read("t.csv", `sep=,\nq,a\n"${q}${q}",1`)).toEqual([{ q, a: "1" }]);
  expect(await read("t.jsonl", `${JSON.stringify({ q, a: 1 / 3 })},`)).toEqual([{ q, a: 1 / 3 }]);
  await expect(read("t.csv", `sep=,\nq,a\n"${q}${q}`)).rejects.toThrow(/row 2, column `q`: the quotes do not pair up/);
});

test("any text gives tasks or an AglError", async () => {
  const text = fc.string({ unit: fc.constantFrom(...'a1 ,;\t"\n\r{}[]:\\\0') });
  const property = fc.asyncProperty(fc.constantFrom("csv", "tsv", "json", "jsonl", "parquet"), text, (format, text) =>
    read(`t.${format}`, text).then(
      (tasks) => tasks.length > 0,
      (error) => error.code === "AGL_INVALID_INPUT",
    ),
  );
  await fc.assert(property, { ...seeded, numRuns: 400 });
});

describe("the task schema", () => {
  test.each([
    ["zod", z.object({ groundTruth: z.coerce.number() })],
    ["valibot", v.object({ groundTruth: v.pipe(v.string(), v.decimal(), v.transform(Number)) })],
    ["arktype", type({ groundTruth: "string.numeric.parse" })],
  ])("from %s converts cells, spells keys and drops no column", async (_, schema) => {
    expect(await read("t.csv", "Ground Truth,note\n15,07", schema)).toEqual([{ groundTruth: 15, note: "07" }]);
    const refused = read("t.csv", "Ground Truth,note\n15,x\n\nn/a,y", schema);
    await expect(refused).rejects.toThrow(/t\.csv, row 4, column `Ground Truth`: .*refuses "n\/a"/);
  });

  test("finds the header under notes of the same width", async () => {
    const tasks = await read("t.csv", "By,me\nCity,Size\nOslo,S", z.object({ City: z.string() }));
    expect(tasks).toEqual([{ City: "Oslo", size: "S" }]);
  });

  test("never takes a gap for 0, or FALSE for true", async () => {
    const gap = "q,n\nx,0\ny,";
    const number = z.coerce.number();
    await expect(read("t.csv", gap, z.object({ n: number }))).rejects.toThrow(/row 3, column `n`: .*read "" as 0/);
    await expect(read("t.json", '[{"n": null}]', z.object({ n: number }))).rejects.toThrow(/read null as 0/);
    expect(await read("t.csv", gap, z.object({ n: number.optional() }))).toEqual([{ q: "x", n: 0 }, { q: "y" }]);
    expect((await read("t.csv", gap, z.object({ n: number.default(7) }))).map(({ n }) => n)).toEqual([0, 7]);
    await expect(read("t.csv", "b\nFALSE", z.object({ b: z.coerce.boolean() }))).rejects.toThrow(/z\.stringbool/);
    expect(await read("t.csv", "b\nFALSE", z.object({ b: z.stringbool() }))).toEqual([{ b: false }]);
  });

  test("names what is missing, and how to convert", async () => {
    const schema = z.object({ answer: z.number() });
    await expect(read("t.csv", "q,a\nx,1", schema)).rejects.toThrow(/column `answer`: it is missing.*\["q","a"\]/);
    await expect(read("t.csv", "q,answer\nx,1", schema)).rejects.toThrow(/z\.coerce\.number/);
    const converting = z.object({ answer: z.coerce.number() });
    await expect(read("t.csv", "q,answer\nx,n/a", converting)).rejects.toThrow(/received NaN\)\.$/);
    await expect(load({ train: [{ answer: 1 }, { answer: "" }], task: schema })).rejects.toThrow(/`train\[1\]`, key/);
  });
});

describe("sources", () => {
  const numbered = (count) => Array.from({ length: count }, (_, n) => ({ n }));
  for (const name of ["train.csv", "book.xlsx", "huge.csv"]) writeFileSync(join(root, name), "a\nb");
  truncateSync(join(root, "huge.csv"), 500_000_001);

  test("may be arrays or functions, and absent ones are empty", async () => {
    expect(await load({ train: ["a"], test: async () => ["b"] })).toEqual({ train: ["a"], val: [], test: ["b"] });
    expect(warnings).toEqual([]);
  });

  test("a share is held out exactly, whatever the order of the rows", async () => {
    const property = fc.asyncProperty(fc.integer({ min: 10, max: 200 }), async (count) => {
      const { train, val } = await load({ train: numbered(count), val: 0.2 });
      expect(val).toHaveLength(Math.round(count / 5));
      expect([...train, ...val].sort((a, b) => a.n - b.n)).toEqual(numbered(count));
      expect((await load({ train: numbered(count).reverse(), val: 0.2 })).val.reverse()).toEqual(val);
    });
    await fc.assert(property, { ...seeded, numRuns: 30 });
  });

  test("copies of a task stay on one side of a split", async () => {
    const { train, val } = await load({ train: [...numbered(50), ...numbered(50)], val: 0.25 });
    expect(val.length).toBeGreaterThan(0);
    expect(val.filter(({ n }) => train.some((task) => task.n === n))).toEqual([]);
  });

  test("validation tasks that occur in training are counted", async () => {
    await load({ train: [{ a: 1, b: 2 }], val: [{ b: 2, a: 1 }, { a: 2 }] });
    await read("t.jsonl", '{"a": 1}');
    expect((await load({ train: "t.jsonl", val: "./t.jsonl" })).val).toEqual([{ a: 1 }]);
    expect(warnings).toEqual([expect.stringMatching(/^1 of 2 validation/), expect.stringMatching(/^1 of 1 valid/)]);
  });

  test.each([
    [{ train: "tran.csv" }, /`train` file .*tran\.csv does not exist\. Did you mean train\.csv/],
    [{ val: "absent/x.csv" }, /`val` file .* starts from the config's folder/],
    [{ train: "." }, /is a folder/],
    [{ train: "book.xlsx" }, /ends in .*\.csv/],
    [{ train: "huge.csv" }, /over the limit of 500 MB/],
    [{ train: [1, 2], val: 20 }, /not between 0 and 1/],
    [{ train: [1, 1], val: 0.5 }, /two different tasks/],
    [{ train: () => ({}) }, /must be a path, an array or a function/],
    [{ train: [{ at: new Date() }] }, /key `at`: .*instance of Date/],
    [{ train: [1], task: () => true }, /must be a schema/],
  ])("%j is refused with the cause", async (sources, message) => {
    await expect(load(sources)).rejects.toThrow(message);
  });
});
