import { readdirSync, renameSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { agl, aglJson, start, toyProject } from "./support/agl.js";
import { tinyProject } from "./support/tiny-run.js";

async function serve(dir, ...args) {
  const [baseURL] = await start(dir, ["serve", ...args, "--port", "0"]).printed(/http:\S+\/v1/);
  return baseURL;
}
const scoreAt = async (dir, url) => (await aglJson(dir, ["eval", "--llm", url, "--model", "any"])).mean;

test("a run, its adapter and its merged model, when served, all score as the run does", {
  timeout: 180_000,
}, async () => {
  const dir = tinyProject();
  const { before, best } = await aglJson(dir, ["train", "--out", "run"]);
  expect(best.mean).not.toBe(before.mean);

  // The config is not needed for any of this.
  renameSync(join(dir, "agl.config.ts"), join(dir, "away"));
  const adapter = await agl(dir, ["export", "--run", "run", "--out", "out/the adapter"]);
  expect(adapter.stdout).toMatch(/vllm serve .* --lora-modules '\{"name":"trained","path":"out\/the adapter"\}'/);
  await aglJson(dir, ["export", "--run", "run", "--out", "out/whole", "--merged"]);
  expect(readdirSync(join(dir, "out"))).toEqual(["the adapter", "whole"]);
  expect(readdirSync(join(dir, "out/whole"))).toEqual([
    "README.md",
    "chat_template.jinja",
    "config.json",
    "generation_config.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
  ]);
  const again = await agl(dir, ["export", "--run", "run", "--out", "out/whole"]);
  expect([again.code, again.stderr]).toEqual([2, expect.stringContaining("already exists")]);
  const folders = ["run", "run/checkpoints/step-000003", "out/the adapter", "out/whole"];
  const urls = await Promise.all(folders.map((folder) => serve(dir, "--run", folder)));

  renameSync(join(dir, "away"), join(dir, "agl.config.ts"));
  expect((await aglJson(dir, ["eval", "--run", "run"])).mean).toBe(best.mean);
  for (const url of urls) expect(await scoreAt(dir, url)).toBe(best.mean);

  const { completions } = new OpenAI({ baseURL: urls[0], apiKey: "none" }).chat;
  const request = { model: "any", messages: [{ role: "user", content: "Go." }], max_tokens: 40, seed: 1 };
  const deltas = [];
  await completions
    .stream(request)
    .on("content", (delta) => deltas.push(delta))
    .done();
  expect(deltas.length).toBeGreaterThan(2);
  expect(deltas.join("")).toBe((await completions.create(request)).choices[0].message.content);
});

test("another policy is served through its run's config, and says so if it cannot export", async () => {
  const dir = toyProject();
  const { best } = await aglJson(dir, ["train", "--out", "run"]);
  expect(await scoreAt(dir, await serve(dir, "--run", "run"))).toBe(best.mean);
  expect((await agl(dir, ["export", "--run", "run", "--out", "out"])).stderr).toMatch(/no format to export to/);
  expect((await agl(dir, ["serve", "--run", "nowhere"])).stderr).toMatch(/There is no model in .*nowhere/);
  expect(readdirSync(dir)).toEqual(["agl.config.ts", "node_modules", "run"]);
});

test("a policy with a format of its own checks its own export, and one that lost the training is not kept", async () => {
  const dir = toyProject(`{
    steps: 2,
    policy: ((plugin) => {
      const opening = (after) => ({ ...plugin, open: (options) => plugin.open(options).then(after) });
      const trained = () => opening((policy) => Object.assign(policy, { export: policy.save }));
      const exported = (dir) => (process.env.LOSSY ? plugin : opening((policy) => policy.load(dir).then(() => policy)));
      return { ...plugin, exportCheck: { trained, exported } };
    })(bigramPolicy()),
    agent: async (_, { llm }) => (await ask(llm, "Is")).codePointAt(0) ?? 0,
  }`);
  await aglJson(dir, ["train", "--out", "run"]);
  const [kept, lossy] = await Promise.all([
    aglJson(dir, ["export", "--run", "run", "--out", "kept"]),
    agl(dir, ["export", "--run", "run", "--out", "lossy"], { env: { LOSSY: "1" } }),
  ]);
  expect([kept.gap, lossy.code, lossy.stderr]).toEqual([0, 1, expect.stringContaining("was not kept")]);
  expect(readdirSync(dir)).toEqual(["agl.config.ts", "kept", "node_modules", "run"]);
});

test("the dashboard answers only its own origin and host", async () => {
  const dir = toyProject("{ steps: 1 }");
  await aglJson(dir, ["train", "--out", "run"]);
  const [url] = await start(dir, ["dashboard", "run", "--port", "0"]).printed(/http:\/\/[\d.]+:\d+/);
  const status = (path, headers = {}) =>
    new Promise((resolve) => get(url, { path, headers }, (reply) => resolve(reply.resume().statusCode)));
  expect(await Promise.all([status("/"), status("/api/overview?run=run", { origin: url })])).toEqual([200, 200]);
  expect(await status("/api/overview?run=run", { origin: "https://site.example" })).toBe(403);
  expect(await status("/api/overview?run=run", { host: "site.example" })).toBe(403);
  expect(
    await Promise.all(["/../package.json", "/api/overview?run=..", "/api/constructor"].map((path) => status(path))),
  ).toEqual([404, 404, 404]);
  expect((await agl(dir, ["dashboard", "run", "--host", "0.0.0.0"])).stderr).toMatch(/Set a token/);
});

test("Ctrl-C stops a run cleanly while the engine computes", async () => {
  const dir = tinyProject();
  for (const step of [1, 2, 3]) {
    const run = start(dir, ["train", "--set", "algorithm.steps=1000", "--set", "algorithm.groupSize=32"]);
    await run.printed(/step +1\//);
    await new Promise((resolve) => setTimeout(resolve, 40 * step));
    run.child.kill("SIGINT");
    expect(await run.done).toMatchObject({ code: 130, stderr: expect.stringMatching(/--resume\n$/) });
  }
});
