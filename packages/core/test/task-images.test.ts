import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readTasks } from "@agl/core";
import { parquetWriteBuffer } from "hyparquet-writer";
import { afterAll, expect, test } from "vitest";
import { z } from "zod";
import { dataUrl, FILES, png } from "../../utils/test/pictures.js";
import { loadTasks } from "../src/tasks/load.js";

const root = mkdtempSync(join(tmpdir(), "agl-tasks-"));
afterAll(() => rmSync(root, { recursive: true }));
const data = join(root, "data");
mkdirSync(join(data, "scans"), { recursive: true });
for (const [name, file] of Object.entries({
  "a.png": png(0),
  "b é.jpg": FILES.jpeg,
  "cut.png": png(0).subarray(0, 50),
})) {
  writeFileSync(join(data, "scans", name), file);
}
const [A, B] = [dataUrl(png(0)), dataUrl(FILES.jpeg, "image/jpeg")];

const load = async (sources) => (await loadTasks({ images: ["scan"], ...sources }, { root, log: console })).train;
function read(name, content, sources = {}) {
  writeFileSync(join(data, name), content);
  return load({ train: `data/${name}`, ...sources });
}
const lines = (...scans) => scans.map((scan) => JSON.stringify({ scan })).join("\n");

test("a path starts from its task file's folder, and becomes a data URL only under the keys in `images`", async () => {
  const csv = "scan,answer\r\nscans/a.png,scans/a.png\r\nscans\\b é.jpg,2\r\n";
  const tasks = [
    { scan: A, answer: "scans/a.png" },
    { scan: B, answer: "2" },
  ];
  expect(await read("tasks.csv", csv)).toEqual(tasks);
  expect(await readTasks(join(data, "tasks.csv"), undefined, ["scan"])).toEqual(tasks);
});

test("a task may have several images, or none, or the data URL itself", async () => {
  const tasks = await read("tasks.jsonl", lines(["scans/a.png", "./scans/b é.jpg"], null, "", undefined, A));
  expect(tasks).toEqual([{ scan: [A, B] }, { scan: null }, { scan: "" }, {}, { scan: A }]);
});

test("the schema may make the path, and an array's paths start from the config's folder", async () => {
  const task = z.object({ scan: z.string().transform((id) => `data/scans/${id}.png`) });
  expect(await load({ train: [{ scan: "a" }], task })).toEqual([{ scan: A }]);
  const train = [{ scan: "data/scans/a.png" }];
  await load({ train });
  expect(train).toEqual([{ scan: "data/scans/a.png" }]);
});

test("a Parquet file may hold its images as Hugging Face's datasets do", async () => {
  const schema = [
    { name: "root", num_children: 1 },
    { name: "scan", repetition_type: "OPTIONAL", num_children: 2 },
    { name: "bytes", repetition_type: "OPTIONAL", type: "BYTE_ARRAY" },
    { name: "path", repetition_type: "OPTIONAL", type: "BYTE_ARRAY", converted_type: "UTF8" },
  ];
  const scans = [
    { bytes: new Uint8Array(png(0)), path: "elsewhere.png" },
    { bytes: null, path: "scans/b é.jpg" },
  ];
  const file = parquetWriteBuffer({ columnData: [{ name: "scan", data: scans }], schema });
  expect(await read("tasks.parquet", new Uint8Array(file))).toEqual([{ scan: A }, { scan: B }]);
});

test("missing images are named together, each once, with the place that asks for it", async () => {
  const error = await read("tasks.jsonl", lines("x.png", "scans/a.png", "y.png", "x.png")).catch((error) => error);
  expect(error.code).toBe("AGL_NOT_FOUND");
  expect(error.message.split("\n")).toEqual([
    `2 images do not exist. A relative path starts from ${data}.`,
    `  ${join(data, "x.png")} (${join(data, "tasks.jsonl")}, line 1, key \`scan\`)`,
    `  ${join(data, "y.png")} (${join(data, "tasks.jsonl")}, line 3, key \`scan\`)`,
  ]);
});

test.each([
  ["scans/cut.png", /line 1, key `scan`: .*cut\.png is cut short/],
  ["scans", /scans is not a file/],
  ["tasks.jsonl", /is no image that AGL reads/],
  ["https://example.com/a.png", /fetches no URL/],
  [7, /7 is not an image's path/],
])("%s is refused as an image", async (scan, message) => {
  await expect(read("tasks.jsonl", lines(scan))).rejects.toThrow(message);
});

test("a key that no task has is a slip", async () => {
  const loading = read("tasks.jsonl", lines("scans/a.png"), { images: ["image"] });
  await expect(loading).rejects.toThrow('`images` names `image`, and no task has that key. Choose among ["scan"].');
});
