import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { apo } from "@agl/algo-apo";
import { Trainer } from "@agl/core";
import { listen } from "@agl/utils/http";
import OpenAI from "openai";
import { describe, expect, onTestFinished, test } from "vitest";

const KEY = "sk-apo-0123456789";
const FIRST = 'Sort the word. Never reply {"bin": {unknown}}.';
const BINS = { fruit: "red", tool: "green", bird: "blue" };
const tasksOf = (count, from) =>
  Array.from({ length: count }, (_, n) => Object.entries(BINS)[n % 3]).map(([kind, bin], n) => ({
    word: `${kind} ${from + n}`,
    kind,
    bin,
  }));

/**
 * The scripted model knows a kind's bin only if the prompt says so. As the critic it names the first mistake that it is
 * shown, and as the editor it appends the critique.
 */
function answer([{ content: system }, { content: user }]) {
  if (!user.startsWith("{")) return ["agent", system.match(`Every ${user.split(" ")[0]} is (\\w+)`)?.[1] ?? "unsure"];
  const { prompt, rollouts, critique } = JSON.parse(user);
  if (critique) return ["editor", `\`\`\`\n${prompt} ${critique}\n\`\`\``];
  const wrong = rollouts.find(({ reward }) => reward === 0)?.task;
  return ["critic", wrong ? `Every ${wrong.kind} is ${wrong.bin}.` : ""];
}

/** `tamper(role, reply, messages)` may give another reply, or a whole response. */
async function setUp({ tamper = () => undefined, swallows = false, ...config } = {}) {
  const seen = { runs: 0, requests: [], lines: [], steps: [], resources: [] };
  const server = await listen(async (request) => {
    const { messages, model } = await request.json();
    const [role, honest] = answer(messages);
    seen.requests.push({ role, model, messages });
    const content = tamper(role, honest, messages) ?? honest;
    if (content instanceof Response) return content;
    return Response.json({ choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }] });
  }, {});
  const out = await mkdtemp(join(tmpdir(), "agl-apo-"));
  onTestFinished(() => Promise.all([server.close(), rm(out, { recursive: true })]));

  async function agent({ word, bin }, { llm, resources }) {
    seen.runs++;
    seen.resources.push(resources);
    const messages = [
      { role: "system", content: resources.system.template ?? resources.system },
      { role: "user", content: word },
    ];
    const client = new OpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey, maxRetries: 0 });
    const asked = client.chat.completions.create({ model: llm.model, messages });
    const reply = await (swallows ? asked.catch(() => null) : asked);
    return reply?.choices[0].message.content === bin;
  }
  const log = (line) => seen.lines.push(line);
  const trainer = (options) =>
    new Trainer({
      ...{ train: tasksOf(9, 0), val: tasksOf(6, 100), resources: { limit: 3, system: FIRST } },
      llm: { baseURL: server.url, apiKey: KEY, model: "small" },
      algorithm: apo({ beamWidth: 1, branchFactor: 2, gradientBatchSize: 3, ...options }),
      logger: { debug: log, info: log, warn: log, error: log },
      onEvent: (event) => event.type === "step" && seen.steps.push(event.metrics),
      ...config,
    });
  return {
    seen,
    fit: (options, more) => trainer(options).fit(agent, { out, ...more }),
    evaluate: () => trainer().evaluate(agent, { run: out }),
    read: (name = "best-prompt.txt") => readFile(join(out, name), "utf8"),
  };
}

const limited = () => new Response("Slow down.", { status: 429, headers: { "retry-after-ms": "1" } });

test("finds a better prompt, keeps its braces and the other resources, and saves it", async () => {
  const { fit, evaluate, read, seen } = await setUp();
  const { before, after } = await fit({ valBatchSize: 5, gradientModel: "large" });
  expect([before.mean, after.mean, (await evaluate()).mean]).toEqual([0, 1, 1]);
  expect(seen.steps.slice(1).map((step) => step["apo/best"])).toEqual([1 / 3, 2 / 3, 1]);
  expect(await read()).toBe(seen.resources.at(-1).system);
  expect((await read()).replace(/ Every \w+ is \w+\./g, "")).toBe(FIRST);
  expect(seen.resources.every(({ limit }) => limit === 3)).toBe(true);
  expect(new Set(seen.requests.map(({ role, model }) => `${role} ${model}`))).toEqual(
    new Set(["agent small", "critic large", "editor small"]),
  );
  expect(JSON.stringify(seen.requests.filter(({ role }) => role === "critic"))).not.toMatch(/ 10\d/);
});

test("a rewrite that is no better never replaces the prompt", async () => {
  const { fit, read } = await setUp({ tamper: (role) => (role === "editor" ? "Do your best." : undefined) });
  await fit({ beamWidth: 2 });
  expect(await read()).toBe(FIRST);
});

test("the critic sees messages, errors and judges' reasons", async () => {
  const rewards = { tone: ({ results }) => results.map(() => ({ value: 0, reason: "Too curt." })) };
  const tamper = (role, _, messages) =>
    role === "agent" && messages[1].content === "tool 4" ? new Response("No such word.", { status: 400 }) : undefined;
  const { fit, seen } = await setUp({ rewards, tamper });
  await fit({ beamRounds: 1, branchFactor: 1, gradientBatchSize: 9, criticInstructions: "Mind the tone." });
  const [system, user] = seen.requests.find(({ role }) => role === "critic").messages;
  expect(system.content).toMatch(/Mind the tone\.$/);
  const { rollouts } = JSON.parse(user.content);
  expect(rollouts).toContainEqual(
    expect.objectContaining({ status: "failed", reward: null, error: expect.stringContaining("No such word.") }),
  );
  expect(rollouts.find(({ task }) => task.word === "fruit 0")).toMatchObject({
    messages: [{ content: FIRST }, { content: "fruit 0" }, { content: "unsure" }],
    reasons: ["Too curt."],
  });
});

test.each([
  ["keeps", (text) => `${text} {{x}}`, 1],
  ["drops", (text) => text.replace("{word}", "it"), 0],
  ["adds to", (text) => `${text} {bin}`, 0],
  ["breaks", (text) => `${text} {`, 0],
])("a rewrite that %s an f-string's slots", async (_, change, candidates) => {
  const resources = { system: { engine: "f-string", template: "Sort {word}." } };
  const { fit, seen } = await setUp({
    resources,
    tamper: (role, reply) => (role === "editor" ? change(reply.slice(4, -4)) : undefined),
  });
  await fit({ beamRounds: 1, branchFactor: 1 });
  expect(seen.steps[1]["apo/candidates"]).toBe(candidates);
  expect(seen.resources.at(-1).system.engine).toBe("f-string");
});

describe("a rate limit", () => {
  test.each([false, true])("is never a bad score (the agent turns it into 0: %s)", async (swallows) => {
    // The first prompt is right on 4 of 6 tasks. The better one is right on all, but is refused on those 4.
    const resources = { system: "Every fruit is red. Every tool is green." };
    const tamper = (role, reply, [system]) =>
      role === "agent" && system.content.includes("bird") && reply !== "blue" ? limited() : undefined;
    const { fit, read, seen } = await setUp({ resources, tamper, swallows });
    await fit({ beamRounds: 1, branchFactor: 1, gradientBatchSize: 9 });
    expect(await read()).toContain("Every bird is blue.");
    expect(seen.steps[1]).toMatchObject({ "apo/best": 1, "apo/missing": 4 });
  });

  test("is no good score either: a prompt that is refused on its mistakes does not win", async () => {
    const resources = { system: "Every fruit is red." };
    const tamper = (role, reply, [system]) => {
      if (role === "editor") return `${resources.system} Please.`;
      return role === "agent" && system.content.includes("Please") && reply === "unsure" ? limited() : undefined;
    };
    const { fit, read } = await setUp({ resources, tamper });
    await fit({ beamRounds: 1, branchFactor: 1 });
    expect(await read()).toBe(resources.system);
  });

  test("on the critic is waited out", async () => {
    let refusals = 3;
    const { fit } = await setUp({ tamper: (role) => (role === "critic" && refusals-- > 0 ? limited() : undefined) });
    expect((await fit({ beamRounds: 1, branchFactor: 1 })).after.mean).toBe(1 / 3);
  });
});

test.each([
  [50, 10],
  [75, 1],
  [90, 10],
  [130, 1],
])("a budget of %d counts every run of the agent, and is never passed (valEvery %d)", async (maxRollouts, valEvery) => {
  const { fit, seen } = await setUp({ valEvery });
  const { steps, after } = await fit({ maxRollouts, beamRounds: 9, beamWidth: 2, valBatchSize: 4 });
  expect(seen.runs).toBeLessThanOrEqual(maxRollouts);
  expect(seen.runs).toBeGreaterThan(maxRollouts - 27);
  expect([steps < 9, after.mean > 0]).toEqual([true, true]);
});

test("a resumed search goes on from its beam, and remembers what it has spent", async () => {
  const { fit, seen } = await setUp();
  await fit({ beamRounds: 1 });
  const { after } = await fit({ beamRounds: 3 }, { resume: true });
  expect([after.mean, seen.steps.at(-1)["apo/rollouts"]]).toEqual([1, seen.runs - 6]);
});

test("a critic that refuses every request stops the run, and its key appears nowhere", async () => {
  const { fit, read, seen } = await setUp({
    tamper: (role) => (role === "critic" ? new Response(`Bad key ${KEY}`, { status: 401 }) : undefined),
  });
  const error = await fit().catch((error) => error);
  expect(error.message).toMatch(/at http.* answered 401 \(Bad key \[apiKey\]\)\. Check its `apiKey`/);
  expect([error.stack, seen.lines, await read("run.json")].join()).not.toContain(KEY);
});

test.each([
  [{ val: [] }, {}, "Set both `train` and `val`"],
  [{ resources: {} }, {}, "there is no prompt to improve"],
  [{}, { prompt: "limit" }, "Set `prompt` to one of: system."],
  [{ llm: undefined }, {}, "no model to rewrite the prompt"],
  [{}, { maxRollouts: 44 }, "takes up to 45 with 6 validation tasks"],
])("%j with %j is refused before anything is spent", async (config, options, message) => {
  const { fit, seen } = await setUp(config);
  await expect(fit(options)).rejects.toThrow(message);
  expect(seen.runs).toBe(0);
});
