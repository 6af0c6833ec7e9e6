import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { memoryStore } from "@agl/store-memory";
import { emitAnnotation } from "@agl/tracer-otel";
import { expect, onTestFinished, test, vi } from "vitest";
import { agl, aglJson, toyProject } from "./support/agl.js";
import { agent } from "./support/toy.js";
import { oneGroup } from "./support/trainer.js";

test("keys from .env that an agent throws, reports or returns reach neither the run folder nor the log", async () => {
  const keys = ["key-of-the-search", "Zx81Qw72Er63Ty54Ui45Op36As27"];
  const leaky = `async (task, ctx) => {
    const text = process.env.SEARCH_API_KEY + " " + process.env.MAPS;
    await ctx.observe(text);
    if (task.index === 1) throw new Error("Refused: " + text);
    return { reward: await agent(task, ctx), output: text };
  }`;
  const dir = toyProject(`{ val: questions(4), agent: ${leaky} }`, {
    ".env": `SEARCH_API_KEY=${keys[0]}\nMAPS=${keys[1]}`,
  });
  const { output } = await agl(dir, ["eval", "--out", "run", "--verbose"]);
  expect(output).toContain("Refused: [SEARCH_API_KEY] [MAPS]");
  const stored = readdirSync(join(dir, "run")).map((name) => readFileSync(join(dir, "run", name), "latin1"));
  for (const key of keys) expect([output, ...stored].filter((text) => text.includes(key))).toEqual([]);
});

test("a span keeps no secret, and its other attributes and the agent's output stay as they were", async () => {
  vi.stubEnv("SEARCH_TOKEN", "s3cr3t-of-the-search");
  onTestFinished(() => void vi.unstubAllEnvs());
  const secret = {
    access_token: "s3cr3t",
    client_secret: "s3cr3t",
    "http.request.header.cookie": ["id=s3cr3t"],
    "http.response.header.set-cookie": ["id=s3cr3t"],
    "url.full": "https://host/search?api-key=s3cr3t",
    note: `with ${process.env.SEARCH_TOKEN}`,
  };
  const plain = { "gen_ai.usage.input_tokens": 7, "gen_ai.token.type": "input", answerKey: "B" };
  async function tracing(task, ctx) {
    emitAnnotation({ ...secret, ...plain });
    return { reward: await agent(task, ctx), output: "Set password=example in the file." };
  }
  const { results } = await oneGroup({ agent: tracing, store: memoryStore() }, 1);
  expect(JSON.stringify(results[0].spans)).not.toContain("s3cr3t");
  expect(results[0].spans[0].attributes).toMatchObject(plain);
  expect(results[0].output).toBe("Set password=example in the file.");
});

test("a key goes only to the server that it was given for", async () => {
  const sent = {};
  const server = createServer((request, response) => {
    sent[request.url.split("/")[1]] = request.headers.authorization ?? null;
    response.end(JSON.stringify({ choices: [{ message: { role: "assistant", content: "a" } }] }));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(null)));
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${Object(server.address()).port}`;
  const llm = '{ baseURL: "https://provider.example/v1", apiKey: "of-the-config", model: "m" }';
  const dir = toyProject(`{ val: questions(1), policy: undefined, llm: ${llm} }`);
  const score = (flags, env = {}) =>
    aglJson(dir, ["eval", ...flags], { env: { OPENAI_API_KEY: "of-openai", OPENAI_BASE_URL: "", ...env } });
  await Promise.all([
    score(["--llm", `${url}/flag`]),
    score(["--set", `llm.baseURL=${url}/set`]),
    score(["--llm", `${url}/own`], { AGL_LLM_API_KEY: "its-own" }),
    score(["--llm", `${url}/openai`], { OPENAI_BASE_URL: `${url}/v1` }),
  ]);
  expect(sent).toEqual({ flag: null, set: null, own: "Bearer its-own", openai: "Bearer of-openai" });
});
