import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scriptedModel } from "./examples-support.js";
import { agl, aglJson, project } from "./support/agl.js";

const contents = (dir) =>
  Object.fromEntries(readdirSync(dir).map((name) => [name, readFileSync(join(dir, name), "utf8")]));
const tasksIn = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** What `agl eval` scores with a model that knows the answers to the first half of the tasks. */
async function scoreHalfRight(dir, tasks) {
  const known = tasks.slice(0, tasks.length / 2);
  const { baseURL, model } = await scriptedModel(
    (messages) => known.find(({ message }) => message === messages.at(-1).content)?.product ?? "table",
  );
  return aglJson(dir, ["eval", "--llm", baseURL, "--model", model], { env: { OPENAI_API_KEY: "none" } });
}

test("writes, into a new folder, a config that runs with nothing installed", async () => {
  const parent = project();
  const { code, stdout } = await agl(parent, ["init", "my agent"]);
  expect(code).toBe(0);
  expect(stdout).toContain("agl dev 'my agent'");

  const dir = join(parent, "my agent");
  const files = contents(dir);
  expect(files["agl.config.ts"].match(/(?<=from ")[^/"]+/g)).toEqual(["@agl", "@agl", "@agl"]);
  const [train, val] = [tasksIn(files["train.jsonl"]), tasksIn(files["val.jsonl"])];
  expect(val.filter(({ product }) => train.some((task) => task.product === product))).toEqual([]);
  expect(await scoreHalfRight(dir, val)).toMatchObject({ mean: 0.5, count: val.length, missing: 0 });
});

test("joins an existing project and changes none of its files", async () => {
  const own = { "package.json": '{"type": "commonjs"}', "Train.jsonl": "mine", "val-2.jsonl": "also mine" };
  const dir = project(own);
  expect((await agl(dir, ["init"])).code).toBe(0);
  const files = contents(dir);
  expect(files).toMatchObject(own);
  expect(await scoreHalfRight(dir, tasksIn(files["val-3.jsonl"]))).toMatchObject({ mean: 0.5, missing: 0 });
});

test.each([
  [{ "agl.config.ts": "mine" }, ".", /already has agl\.config\.ts/],
  [{ "agl.config.mjs": "mine" }, ".", /already has agl\.config\.mjs/],
  [{ notes: "mine" }, "notes", /Cannot write to .*notes/],
])("leaves %j as it is, and says why", async (own, target, message) => {
  const dir = project(own);
  expect(await agl(dir, ["init", target])).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(contents(dir)).toEqual(own);
});
