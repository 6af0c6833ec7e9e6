// `agl serve`, as an operator runs it.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { serveModel } from "@agl/gateway";
import { readEpisodes } from "@agl/recording";
import { serveStore } from "@agl/store-http";
import { memoryStore } from "@agl/store-memory";
import { expect, onTestFinished, test } from "vitest";
import { heldScript } from "../packages/gateway/test/harness.js";
import { saying } from "../packages/gateway/test/serving.js";
import { agl, aglJson, project, start, toyProject } from "./support/agl.js";
import { tinyProject } from "./support/tiny-run.js";

const [KEY, TOKEN] = ["provider-key-0123", "server-token-4567"];
const env = { AGL_LLM_API_KEY: KEY, AGL_TOKEN: TOKEN };

/** The flags for a provider whose model says what `script` does. */
async function hosted(script = "Hello") {
  const { url, close } = await serveModel(saying(script), { token: KEY });
  onTestFinished(close);
  return ["--llm", `${url}/v1`, "--model", "large"];
}

async function serve(dir, ...args) {
  const server = start(dir, ["serve", ...args, "--port", "0"], { env });
  const [, url] = await server.printed(/Serving .* at (http:\S+\/v1)/);
  async function post(path, body) {
    const headers = { authorization: `Bearer ${TOKEN}` };
    const response = await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body) });
    return { status: response.status, ...(await response.json()) };
  }
  const ask = (content, model = "any") =>
    post("/chat/completions", { model, messages: [{ role: "user", content }], max_tokens: 20 });
  return { ...server, url, post, ask };
}

async function callsIn(source) {
  const all = [];
  for await (const { calls } of readEpisodes(source)) all.push(...calls);
  return all;
}

test("SIGKILL under load loses no feedback that was acknowledged, and no reply that was given", async () => {
  const [dir, model] = [project(), await hosted()];
  const acknowledged = new Map();
  /** Replies that have no feedback yet. It comes for the oldest, so much of it is for an earlier process's. */
  const unrated = [];
  for (const target of [60, 137, 251]) {
    const { child, done, ask, post } = await serve(dir, ...model, "--record", "traffic");
    async function user() {
      for (;;) {
        const reply = await ask("Hi");
        expect(reply.status).toBe(200);
        if (unrated.push(reply.id) < 20) continue;
        const feedback = { id: unrated.shift(), reward: unrated.length + acknowledged.size };
        expect(await post("/feedback", feedback)).toMatchObject({ status: 200 });
        if (acknowledged.set(feedback.id, feedback.reward).size === target) child.kill("SIGKILL");
      }
    }
    // Each user stops only because the server has gone.
    const endings = await Promise.all(Array.from({ length: 16 }, () => user().catch((error) => error.message)));
    expect(endings).toEqual(Array(16).fill(expect.stringMatching(/^(fetch failed|terminated)$/)));
    expect((await done).signal).toBe("SIGKILL");
  }
  const stored = new Map((await callsIn(join(dir, "traffic"))).map(({ id, reward }) => [id, reward]));
  expect([...acknowledged.keys()].map((id) => stored.get(id))).toEqual([...acknowledged.values()]);
  expect(unrated.filter((id) => !stored.has(id))).toEqual([]);
});

test("SIGTERM lets a call end and be recorded, and no file or line of output has a key or what was redacted", async () => {
  const dir = project({
    "redact.ts": `export default (message: any) => ({ ...message, content: message.content.replace("Ada", "[name]") });`,
  });
  const { script, asked, say } = heldScript();
  const flags = ["--record", "traffic", "--redact", "redact.ts", "--keep-days", "7", "--log-requests"];
  const { child, done, ask, url } = await serve(dir, ...(await hosted(script)), ...flags);
  const running = ask(`I am Ada, and my key is ${KEY}`);
  await asked;
  child.kill("SIGTERM");
  await expect.poll(async () => (await fetch(`${url}/health`)).status, { timeout: 10_000 }).toBe(503);
  say("Hello Ada");
  const { id, choices } = await running;
  expect(choices[0].message.content).toBe("Hello Ada");

  const { code, stdout, stderr } = await done;
  expect([code, stderr]).toEqual([0, ""]);
  expect(stdout).toContain("Recording in traffic, where an idle episode is kept for 7 days.");
  expect(JSON.parse(stdout.trim().split("\n").at(-1))).toMatchObject({ id, status: 200, model: "large" });
  const files = readdirSync(join(dir, "traffic")).map((name) => readFileSync(join(dir, "traffic", name), "latin1"));
  expect(files.join()).toContain("I am [name]");
  expect(files.join() + stdout).not.toMatch(new RegExp(`Ada|${KEY}|${TOKEN}`));
});

test("two servers share a store by its URL, and one takes feedback on the other's untrained model", async () => {
  const store = memoryStore();
  const { url, close } = await serveStore(store, { token: TOKEN });
  onTestFinished(close);
  const dir = toyProject();
  const [one, other] = await Promise.all([
    serve(dir, "agl.config.ts", "--record", url),
    serve(dir, ...(await hosted()), "--record", url),
  ]);
  const { id } = await one.ask("Hi");
  await other.post("/feedback", { id, reward: 1 });
  expect(await callsIn(store)).toMatchObject([{ id, reward: 1, sampling: { temperature: 0 } }]);
});

test("several runs are served together, each under its name and as it is alone", async () => {
  const dir = tinyProject();
  await aglJson(dir, ["train", "--out", "first", "--set", "keepCheckpoints=3"]);
  const [early, late] = ["first/checkpoints/step-000001", "first/checkpoints/step-000003"];
  const [together, alone] = await Promise.all([
    serve(dir, "--run", early, "--run", `late=${late}`, "--run", "model"),
    serve(dir, "--run", late),
  ]);
  const replies = await Promise.all(["first/step-000001", "late", "model"].map((name) => together.ask("Go.", name)));
  expect(replies.map((reply) => reply.system_fingerprint)).toEqual([
    expect.stringMatching(/^first\/step-000001@[\da-f]{8}$/),
    expect.stringMatching(/^first\/step-000003@[\da-f]{8}$/),
    "model",
  ]);
  const { choices, system_fingerprint } = await alone.ask("Go.");
  expect(replies[1]).toMatchObject({ model: "late", choices, system_fingerprint });
  expect(replies[0].choices).not.toEqual(choices);
});

test.each([
  [[], /There is no model to serve/],
  [["--llm", "http://127.0.0.1:1/v1"], /go together/],
  [["--keep-days", "7"], /Add --record/],
  [["--record", "traffic", "--redact", "empty.ts"], /empty.ts exports no function/],
])("agl serve %j is refused, and leaves nothing behind", async (args, message) => {
  const dir = project({ "empty.ts": "export default 1;" });
  expect(await agl(dir, ["serve", ...args])).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(readdirSync(dir)).toEqual(["empty.ts"]);
});
