// A tiny trained run, served by the lines that its exports print.
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { onnxPolicy } from "@agl/policy-onnx";
import { listenNode } from "@agl/utils/http";
import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";
import { log } from "../packages/policy-onnx/test/support.js";
import { canBrowse } from "./dashboard/support.js";
import { agl, aglJson } from "./support/agl.js";
import { launch } from "./support/browser.js";
import { hasLlama, serveInFront, startLlama } from "./support/llama.js";
import { tinyProject } from "./support/tiny-run.js";

const asking = (content) => [{ role: "user", content }];
const tools = [
  {
    type: "function",
    function: {
      name: "add",
      parameters: { properties: { a: { type: "integer", minimum: 1, maximum: 9 } }, required: ["a"] },
    },
  },
];

async function exported(format) {
  const dir = tinyProject();
  await aglJson(dir, ["train", "--out", "run"]);
  const { serving } = await aglJson(dir, ["export", "--run", "run", "--out", "out", "--format", format]);
  return { dir, serving };
}

test.runIf(canBrowse())("an ONNX export gives the trained greedy replies in Node and in Chromium", async () => {
  const { dir, serving } = await exported("onnx");
  const chats = [{ messages: asking("Go.") }, { messages: asking("Add, é."), tools }];
  async function repliesOf(from) {
    const policy = await onnxPolicy({ model: join(dir, "model"), from, arithmetic: "float32" }).open({ seed: 0, log });
    onTestFinished(() => policy.close());
    const sample = async (chat) =>
      policy.sample({ prompt: await policy.encodeChat(chat), temperature: 0, maxTokens: 16 });
    return (await Promise.all(chats.map(sample))).map(({ text }) => text);
  }
  const trained = await repliesOf(join(dir, "run/checkpoints/step-000003"));
  expect(trained).not.toEqual(await repliesOf(undefined));

  const program = (library, settings) => `
    const { env, pipeline } = await import(${JSON.stringify(library)});
    env.allowRemoteModels = false;
    ${settings}
    const generate = ${serving["Transformers.js"]};
    const replies = [];
    for (const { messages, tools } of ${JSON.stringify(chats)}) {
      const [{ generated_text }] = await generate(messages, { tools, max_new_tokens: 16 });
      replies.push(generated_text.at(-1).content);
    }`;
  const library = createRequire(import.meta.url).resolve("@huggingface/transformers");
  const script = `${program(join(dirname(library), "transformers.node.mjs"), "")} console.log(JSON.stringify(replies));`;
  const env = { ...process.env, ORT_DISABLE_TELEMETRY: "1" };
  expect(JSON.parse(execFileSync(process.execPath, ["--input-type=module"], { cwd: dir, input: script, env }))).toEqual(
    trained,
  );

  const folders = {
    library: dirname(library),
    runtime: dirname(createRequire(library).resolve("onnxruntime-web")),
    out: join(dir, "out"),
  };
  const site = await listenNode(async ({ url }, response) => {
    const [, folder, ...path] = new URL(url, "http://site").pathname.split("/");
    const file = folder ? await readFile(join(folders[folder] ?? dir, ...path)).catch(() => null) : "";
    const type = /\.m?js$/.test(url) ? "text/javascript" : url.endsWith(".wasm") ? "application/wasm" : "text/html";
    response.writeHead(file === null ? 404 : 200, { "content-type": type }).end(file ?? "");
  }, {});
  onTestFinished(() => site.close());
  const browser = await launch();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(site.url);
  const settings = 'env.allowLocalModels = true; env.backends.onnx.wasm.wasmPaths = "/runtime/";';
  expect(
    await page.evaluate(`(async () => { ${program("/library/transformers.js", settings)} return replies; })()`),
  ).toEqual(trained);

  expect((await agl(dir, ["serve", "--run", "out", "--port", "0"])).stderr).toMatch(/out is an ONNX export/);
});

test.runIf(hasLlama)("AGL in front of llama-server holds replies to their grammar, and streams them", async () => {
  const { dir, serving } = await exported("gguf");
  const llama = await startLlama(dir, serving["llama.cpp"], { LLAMA_API_KEY: "key", LLAMA_ARG_THREADS: 1 });
  const baseURL = await serveInFront(dir, serving["AGL, in front"], llama, { env: { AGL_LLM_API_KEY: "key" } });
  const { completions } = new OpenAI({ baseURL, apiKey: "none", maxRetries: 0 }).chat;
  const request = { model: "any", messages: asking("Go.") };
  const reply = async (fields) => (await completions.create({ ...request, ...fields })).choices[0];
  const forced = (text) => ({ structured_outputs: { choice: [text] } });

  // This model has never seen a call.
  const { message } = await reply({ tools, tool_choice: "required", parallel_tool_calls: false });
  expect(message.tool_calls).toMatchObject([
    { function: { name: "add", arguments: expect.stringMatching(/^\{"a": ?\d\}$/) } },
  ]);

  const { logprobs } = await reply({ ...forced("aé"), logprobs: true });
  expect(logprobs.content.slice(0, 3).map(({ logprob }) => logprob)).toEqual([expect.any(Number), null, null]);

  const deltas = [];
  const stream = completions.stream({ ...request, ...forced("aé😀!") }).on("content", (delta) => deltas.push(delta));
  expect((await stream.finalChatCompletion()).choices[0].finish_reason).toBe("stop");
  expect(deltas).toEqual([..."aé😀!"]);
  expect(await reply({ ...forced("a😀"), max_tokens: 2 })).toMatchObject({ finish_reason: "length" });
  expect((await reply({ ...forced("one. two"), stop: "." })).message.content).toBe("one");

  const letters = (seed) => reply({ structured_outputs: { regex: "[a-z]{12}" }, temperature: 5, seed });
  const [one, again, other] = [await letters(1), await letters(1), await letters(2 ** 40)];
  expect(again).toEqual(one);
  expect(other).not.toEqual(one);

  const unreadable = { structured_outputs: { grammar: 'root ::= a_b\na_b ::= "yes"' } };
  await expect(reply(unreadable)).rejects.toThrow(/did not keep to this reply's grammar/);

  const props = await (await fetch(`${llama.url}/props`, { headers: { authorization: "Bearer key" } })).json();
  const scored = { temperature: 0, top_k: 0, top_p: 1, min_p: 0, repeat_penalty: 1 };
  expect(props.default_generation_settings.params).toMatchObject(scored);

  await aglJson(dir, ["export", "--run", "model", "--out", "untrained", "--format", "gguf"]);
  const serve = async (run, ...flags) => (await agl(dir, ["serve", "--run", run, "--port", "0", ...flags])).stderr;
  const there = ["--set", `policy.url=${llama.url}`];
  expect(
    await Promise.all([
      serve("out"),
      serve("out", ...there),
      serve("untrained", ...there, "--set", "policy.apiKey=key"),
    ]),
  ).toEqual(
    [/GGUF export.*--set policy.url=/, /wants its key/, /which is not the export in .*untrained/].map((text) =>
      expect.stringMatching(text),
    ),
  );
  await llama.stop();
  await expect(reply({})).rejects.toThrow(/llama-server at .* failed/);
});
