import { join } from "node:path";
import { grpo } from "@agl/algo-grpo";
import { codeAgent, prepareTasks } from "@agl/code-exec";
import { Trainer } from "@agl/core";
import { bigramPolicy } from "@agl/testing";
import { describe, expect, test } from "vitest";
import answerConfig from "../examples/code-agent/answer.config.js";
import { example, trainToy } from "./examples-support.js";
import { project } from "./support/agl.js";

const logger = { debug() {}, info() {}, warn() {}, error() {} };
const text = (tokens) => Buffer.from(tokens).toString("latin1");
const code = (source) => `<code>${source}</code>`;

/** The bigram policy, made to say `script(prompt)` up to the request's limits. It notes the rows that it learns from. */
function scriptedPolicy(script, options = {}) {
  const [plugin, rows] = [bigramPolicy(options), []];
  async function open(given) {
    const policy = await plugin.open(given);
    const learn = policy.forwardBackward.bind(policy);
    policy.forwardBackward = (batch, loss, ...rest) => {
      const noting = (scores, row) => {
        const result = loss(scores, row);
        rows.push({ ...row, gradient: result.dLogprobs });
        return result;
      };
      return learn(batch, noting, ...rest);
    };
    policy.sample = async ({ prompt, maxTokens, stop: [stop] }) => {
      const said = `${script(text(prompt))}\0`.slice(0, maxTokens);
      const at = said.indexOf(stop);
      const tokens = [...Buffer.from(at < 0 ? said : said.slice(0, at + stop.length))];
      const ending = at < 0 ? { finish: said.endsWith("\0") ? "end" : "length" } : { finish: "stop", stopString: stop };
      const shown = at < 0 ? said.replace("\0", "") : said.slice(0, at);
      return {
        tokens,
        logprobs: tokens.map(() => -5),
        text: shown,
        temperature: 1,
        version: policy.version,
        ...ending,
      };
    };
    return policy;
  }
  return { policy: { ...plugin, open }, rows };
}

/** Trains for a step on one task, with a model whose nth turn is `turns[n]`, or else the last. */
async function play(turns, options = {}, { task = { prompt: "Go." }, root = ".", contextLength = 9999 } = {}) {
  const order = new Map();
  const script = (prompt) =>
    turns[Math.min(order.get(prompt) ?? order.set(prompt, order.size).size - 1, turns.length - 1)];
  const { policy, rows } = scriptedPolicy(script, { contextLength });
  let seen = null;
  const rank = (group) => {
    seen = group;
    return group.results.map((_, index) => index);
  };
  const algorithm = grpo({ steps: 1, tasksPerStep: 1, groupSize: 2, klCoef: 0.1, entropyCoef: 0.1 });
  await new Trainer({ policy, algorithm, rewards: { rank }, logger }).fit(codeAgent(options), { train: [task], root });
  const [{ output, calls }] = seen.results;
  return { ...output, calls: calls.length, rows, task: seen.task, prompt: text(rows[0].prompt) };
}

/** The part of a row's response for which `keep(index)` holds. */
const part = (row, keep) => text(row.response.filter((_, index) => keep(index)));

test("a rollout trains as one row, in which real output has no gradient and forged output has", async () => {
  const turns = [`Well. ${code("console.log(6 * 7)")}`, `<output>43</output> ${code("nope")}`, "It is 42."];
  const { rows, answer, executions } = await play(turns);
  expect(executions.map(({ output }) => output)).toEqual(["42", "ReferenceError: 'nope' is not defined"]);
  expect(answer).toBe("It is 42.");
  expect(rows).toHaveLength(2);
  for (const row of rows) {
    expect(part(row, (index) => row.gradient[index] !== 0)).toBe(`${turns.join("")}\0`);
    expect(part(row, (index) => row.gradient[index] === 0)).toBe(
      executions.map(({ output }) => `<output>${output}</output>`).join(""),
    );
  }
});

test("a snippet cannot print the token that ends a turn", async () => {
  const echo = { language: "JavaScript", execute: async () => ["a\0b"] };
  const { rows } = await play([code("1"), "Done."], { executor: echo });
  expect(rows[0].response.indexOf(0)).toBe(rows[0].response.length - 1);
});

test("only code opened in the same turn runs, from its last opening tag", async () => {
  const { executions, rows } = await play(["</code>", `<code>nope ${code("console.log(1)")}`, "</code>", "<code>2"]);
  expect(executions).toEqual([{ code: "console.log(1)", output: "1" }]);
  expect(text(rows[0].response).match(/so nothing was run/g)).toHaveLength(2);
});

describe("a rollout is still scored when it reaches", () => {
  const forEver = [code("console.log(1)")];

  test("`maxExecutions`", async () => {
    expect(await play(forEver)).toMatchObject({ executions: { length: 8 }, calls: 9, answer: "" });
    expect(await play(forEver, { maxExecutions: 1 })).toMatchObject({ executions: { length: 1 }, calls: 2 });
  });

  test("`tokenBudget`, which outputs count against", async () => {
    const { rows, executions } = await play(forEver, { tokenBudget: 100 });
    expect([rows[0].response.length, executions.length]).toEqual([100, 2]);
  });

  test("the end of the context", async () => {
    const long = [code("console.log('x'.repeat(999))")];
    expect(await play(long, {}, { contextLength: 500 })).toMatchObject({ executions: { length: 1 }, calls: 1 });
  });
});

test("a long output keeps both of its ends", async () => {
  const { executions } = await play([code("console.log('a'.repeat(99)); throw 'oops'"), "."], { maxOutputLength: 8 });
  expect(executions[0].output).toBe("aaaa\n... (truncated) ...\noops");
});

test("a fault of the executor leaves no reward", async () => {
  const executor = { language: "Python", execute: () => Promise.reject(new Error("The cloud is down.")) };
  await expect(play([code("1")], { executor })).rejects.toThrow("The cloud is down.");
});

describe("the prompt", () => {
  test("shows tools by source or by documentation, and all of them can be called", async () => {
    const root = project({ "tools.js": "\ufeffconst one = 1;" });
    const tools = [{ source: "const two = 2;" }, { source: "const three = 3;", docs: "three: a number" }];
    const turns = [code("console.log(one + two + three)"), "."];
    const { prompt, executions } = await play(turns, { tools, toolsScript: "tools.js" }, { root });
    expect(prompt).toMatch(/run JavaScript.*\n\nconst one = 1;\n\nconst two = 2;\n\nthree: a number\nuser: Go.$/s);
    expect(executions).toEqual([{ code: "console.log(one + two + three)", output: "6" }]);
    await expect(prepareTasks([], { toolsScript: join(root, "gone.js") })).rejects.toMatchObject({ code: "ENOENT" });
  });

  test("follows the tags, the column and the system prompt that are given", async () => {
    const options = { parsingString: "[run]", stopString: "[end]", promptColumn: "question" };
    const task = { question: "Why?", answer: 4 };
    const played = await play(["[run]console.log(4)[end]", "."], options, { task });
    expect(played).toMatchObject({ task, executions: [{ output: "4" }] });
    expect(played.prompt).toContain("[run]console.log(12 * 34)[end]");
    expect((await play(["."], { systemPrompt: "Be brief." })).prompt).toBe("\nsystem: Be brief.\nuser: Go.");
  });

  test("can be prepared beforehand, which keeps every other column", async () => {
    const [task] = await prepareTasks([{ prompt: "Go.", answer: 4, tags: ["a"] }]);
    expect(task).toMatchObject({ prompt: [{ role: "system" }, { role: "user" }], answer: 4, tags: ["a"] });
    expect((await play(["."], {}, { task })).prompt).toBe((await play(["."])).prompt);
    await expect(prepareTasks([{ question: "Go." }])).rejects.toThrow("one of its columns: question");
  });
});

describe("the example", () => {
  // Each byte is a token here, so a reply has no room for spaces.
  const solve = (prompt) => code(`console.log(${prompt.match(/user: What is (.*)\?/)[1].replaceAll(" ", "")})`);
  const printed = (prompt) => prompt.match(/<output>(\d+)<\/output>$/)?.[1];
  const sum = (prompt) => solve(prompt).replace(/<\/?code>/g, "");

  test.each([
    ["runs code and repeats its output", (prompt) => printed(prompt) ?? solve(prompt), 1, 1],
    ["runs code and says nothing", (prompt) => (printed(prompt) ? "" : solve(prompt)), 1, 0.5],
    ["only talks of code", (prompt) => `${sum(prompt)}<output>1</output>`, 0, 0],
  ])("scores a model that %s", async (_, script, ...expected) => {
    const score = async ({ agent, root, ...config }) => {
      const trainer = new Trainer({ ...config, policy: scriptedPolicy(script).policy, logger });
      return (await trainer.evaluate(agent, { root, limit: 3 })).mean;
    };
    expect([await score(await example("code-agent")), await score(answerConfig)]).toEqual(expected);
  });

  test("trains on a model that writes nonsense", async () => {
    const expected = { "train/missing": 0, "train/rows": 3, "train/reward": 0 };
    expect(await trainToy(await example("code-agent"))).toMatchObject([expected, expected]);
  });
});
