import { join } from "node:path";
import { dpo, kto, sft } from "@agl/algo-sft";
import { Trainer } from "@agl/core";
import { createRecorder } from "@agl/recording";
import { sqliteStore } from "@agl/store-sqlite";
import { bigramPolicy } from "@agl/testing";
import { mean, sum } from "@agl/utils";
import { describe, expect, test } from "vitest";
import { scriptedModel } from "./examples-support.js";
import { outcome, project } from "./support/agl.js";
import { assistant, jsonl, learn, record, text, user } from "./support/learn.js";
import { ask } from "./support/toy.js";

const sigmoid = (x) => 1 / (1 + Math.exp(-x));

/**
 * One step on a policy whose reference gives every token −1, and whose learner gives a reply's first token
 * −1 + `ratios[question + reply]`. `slopes` has the derivative that each reply's tokens got.
 */
async function stepAt(ratios, algorithm, lines) {
  const slopes = {};
  const nameOf = ({ prompt, response }) => text(prompt).at(-1) + text(response)[0];
  const scores = (row, weights) =>
    Float32Array.from(row.response, (_, t) => -1 + (t === 0 && weights !== "initial" ? (ratios[nameOf(row)] ?? 0) : 0));
  const wrap = () => ({
    logprobs: async (rows, { weights }) => rows.map((row) => ({ logprobs: scores(row, weights) })),
    async forwardBackward(rows, loss) {
      for (const row of rows) {
        const { dLogprobs } = loss({ logprobs: scores(row) }, row);
        expect(new Set(dLogprobs).size).toBe(1);
        slopes[nameOf(row)] = dLogprobs[0];
      }
    },
  });
  const { steps } = await learn(project({ "data.jsonl": jsonl(...lines) }), algorithm, { wrap });
  return { slopes, metrics: steps[0] };
}

/** Checks a step's loss against a formula, and its slopes against that formula's finite differences. */
function expectFormula({ slopes, metrics }, ratios, formula) {
  expect(metrics["train/loss"]).toBeCloseTo(formula(ratios), 6);
  for (const [name, slope] of Object.entries(slopes)) {
    const at = (step) => formula({ ...ratios, [name]: ratios[name] + step });
    expect(slope, name).toBeCloseTo((at(1e-4) - at(-1e-4)) / 2e-4, 6);
  }
}

describe("the losses", () => {
  const from = "data.jsonl";
  const rated = [
    { prompt: "1", completion: "a", label: true },
    { prompt: "2", completion: "b", label: false },
  ];

  test.each([
    ["the mean ratio of mismatched pairs", { "1b": 0.5, "2a": 1.5 }, 1],
    ["never below 0", { "1b": -3, "2a": 1 }, 0],
  ])("KTO's reference point is %s, and is held constant", async (_, mismatched, z) => {
    const ratios = { "1a": 0.75, "2b": -2, ...mismatched };
    const step = await stepAt(ratios, kto({ from, beta: 0.5, desirableWeight: 2, undesirableWeight: 3 }), rated);
    expect(Object.keys(step.slopes).sort()).toEqual(["1a", "2b"]);
    expectFormula(step, ratios, (r) =>
      mean([2 * (1 - sigmoid(0.5 * (r["1a"] - z))), 3 * (1 - sigmoid(0.5 * (z - r["2b"])))]),
    );
    expect(step.metrics).toMatchObject({ "kto/kl": z, "kto/desirable": 0.375, "kto/undesirable": -1 });
  });

  test("by default, one thumbs up weighs as much as the three thumbs down beside it", async () => {
    const lines = [...rated, { ...rated[1], prompt: "3" }, { ...rated[1], prompt: "4" }];
    const { slopes } = await stepAt({}, kto({ from }), lines);
    expect(slopes["2b"]).toBeCloseTo((0.1 * 0.25) / 4, 8);
    expect(sum(Object.values(slopes))).toBeCloseTo(0, 8);
  });

  test("the replies of one example have one ratio between them", async () => {
    const ratios = { "1a": 1, "2b": 2 };
    const line = { messages: [user("1"), assistant("a"), user("2"), assistant("b")], reward: 0 };
    const step = await stepAt(ratios, kto({ from }), [line]);
    expectFormula(step, ratios, (r) => sigmoid(0.1 * (r["1a"] + r["2b"])));
  });

  const pairs = [
    { prompt: "1", chosen: "a", rejected: "bb" },
    { prompt: "2", chosen: "ccc", rejected: "d" },
  ];
  test.each([0, 0.3])("DPO's is −log σ of the margin, with SFT's at a weight of %s", async (sftWeight) => {
    const ratios = { "1a": 0.5, "1b": -1, "2c": -2, "2d": 0.25 };
    const step = await stepAt(ratios, dpo({ from, beta: 0.5, sftWeight }), pairs);
    expect(Object.keys(step.slopes)).toHaveLength(4);
    // The chosen replies have 6 tokens, with their end tokens.
    expectFormula(step, ratios, (r) => {
      const margins = [r["1a"] - r["1b"], r["2c"] - r["2d"]];
      return (
        mean(margins.map((margin) => -Math.log(sigmoid(0.5 * margin)))) + (sftWeight * (6 - r["1a"] - r["2c"])) / 6
      );
    });
    expect(step.metrics).toMatchObject({ "dpo/accuracy": 0.5, "dpo/margin": -0.1875, "dpo/chosen": -0.375 });
  });

  test("a margin of any size leaves DPO's finite", async () => {
    const { slopes, metrics } = await stepAt({ "1a": -1e4, "2d": -1e4 }, dpo({ from, beta: 1 }), pairs);
    expect([metrics["train/loss"], slopes["1a"], slopes["2d"]]).toEqual([5000, -0.5, 0]);
  });
});

describe.each([kto, dpo])("$name()", (method) => {
  const ANSWERS = { "<": ["l", "r"], ">": ["r", "l"] };
  const episodes = Object.entries(ANSWERS).flatMap(([question, [right, wrong]]) => [
    [[question, right, { reward: 1 }]],
    [[question, wrong, { reward: -1 }]],
  ]);
  const scored = {
    val: Object.keys(ANSWERS),
    agent: async (task, { llm }) => (await ask(llm, task)) === ANSWERS[task][0],
  };

  test("learns from a recording's thumbs, and resumes exactly", async () => {
    const root = project();
    await record(join(root, "traffic"), ...episodes);
    const run = (out, steps) =>
      learn(root, method({ from: "traffic", steps, batchSize: 2 }), {
        ...scored,
        valEvery: 2,
        fit: { out: join(root, out), resume: true },
      });
    const { before, after } = (await run("whole", 4)).summary;
    expect([before.mean, after.mean]).toEqual([0, 1]);
    await run("halves", 2);
    await run("halves", 4);
    expect(outcome(root, "halves")).toEqual(outcome(root, "whole"));
  });

  test("scores a reply within its grammar, so that what the grammar forces is not trained", async () => {
    const line = (completion, reward) => ({
      prompt: "?",
      completion,
      reward,
      structured_outputs: { choice: ["(a)", "(b)"] },
    });
    const root = project({ "data.jsonl": jsonl(line("(a)", 1), line("(b)", 0)) });
    const policy = await bigramPolicy().open({ seed: 0 });
    await learn(root, method({ from: "data.jsonl", steps: 2 }), { policy: { open: () => policy } });
    const [{ logprobs }] = await policy.logprobs([
      { prompt: await policy.encode("?"), response: await policy.encode("(b)\0") },
    ]);
    expect(logprobs[1]).toBeLessThan(-7);
    for (const forced of [0, 2, 3]) expect(logprobs[forced]).toBeCloseTo(-Math.log(256), 5);
  });

  test("gives a reply that was cut off no end token", async () => {
    const root = project();
    await record(join(root, "traffic"), [["?", "a", { reward: 1 }]], [["?", "bb", { reward: 0, finish: "length" }]]);
    expect((await learn(root, method({ from: "traffic" }))).rows).toEqual(["\nuser: ?|a\0", "\nuser: ?|bb"]);
  });

  test("refuses data with no feedback before the model loads", async () => {
    const root = project({ "data.jsonl": jsonl({ prompt: "?", completion: "a" }) });
    const policy = { open: () => expect.unreachable() };
    await expect(learn(root, method({ from: "data.jsonl" }), { policy })).rejects.toThrow(
      /has nothing to learn from.*\n.*line 1: it has no (reward|correction)/,
    );
  });
});

/** The replies that one step pushed up and down. */
async function pushed(root, algorithm) {
  const { trained, warnings } = await learn(root, algorithm);
  const replies = (sign) => trained.filter(({ slope }) => sign * slope < 0).map(({ response }) => text(response)[0]);
  return { up: replies(1).sort().join(""), down: replies(-1).sort().join(""), warnings };
}

describe("what feedback speaks of", () => {
  const episode = [
    ["1", "a"],
    ["2", "b", { reward: 1 }],
    ["3", "c", { correction: assistant("x") }],
    ["4", "d", { reward: 0 }],
    ["5", "e"],
  ];

  test("a reward covers the replies since the last one, and a correction only its own", async () => {
    const root = project();
    await record(join(root, "traffic"), episode);
    expect(await pushed(root, kto({ from: "traffic" }))).toMatchObject({ up: "ab", down: "cd" });
    expect(await pushed(root, dpo({ from: "traffic" }))).toMatchObject({ up: "x", down: "c" });
  });

  test("a reply that was corrected is never raised by a later thumbs up", async () => {
    const root = project();
    const corrected = { correction: assistant("x") };
    await record(
      join(root, "traffic"),
      [
        ["1", "a", corrected],
        ["2", "b", { reward: 1 }],
      ],
      [
        ["1", "c"],
        ["2", "d", { reward: 0 }],
      ],
      [["3", "e", { ...corrected, reward: 1 }]],
      [["3", "f", { reward: 0 }]],
    );
    expect(await pushed(root, kto({ from: "traffic" }))).toMatchObject({ up: "b", down: "cdf" });
    expect(await pushed(root, dpo({ from: "traffic" }))).toMatchObject({ up: "bxx", down: "acde" });
  });

  test("nor is one that its user asked for again", async () => {
    const root = project();
    const recorder = createRecorder(join(root, "traffic"));
    const request = { messages: [user("?")] };
    const answer = (content) =>
      recorder.record({ request, episode: "e" }, async (id) => ({
        id,
        model: "m",
        reply: assistant(content),
        finish: "end",
      }));
    await answer("a");
    const { id } = await answer("b");
    expect((await learn(root, sft({ from: "traffic" }))).rows).toEqual(["\nuser: ?|b\0"]);
    await recorder.feedback(id, { reward: 1 });
    await recorder.close();
    expect(await pushed(root, kto({ from: "traffic" }))).toMatchObject({ up: "b", down: "" });
  });

  test("conversations that open alike and go on to other questions are no pair", async () => {
    const root = project();
    const asking = (question, reward) => [
      ["Hi", "h"],
      [question, `${reward}`, { reward }],
    ];
    await record(join(root, "traffic"), asking("A refund?", 1), asking("My parcel?", 0));
    await expect(pushed(root, dpo({ from: "traffic" }))).rejects.toThrow("nothing to learn from");
  });

  test("answers to one prompt are paired from the outside in, and ties and equal replies are not", async () => {
    const line = (prompt, completion, reward) => ({ prompt, completion, reward });
    const same = { prompt: "3", chosen: "s", rejected: "s" };
    const lines = [..."abcde"].map((reply, i) => line("1", reply, [0.5, 1, 0, 0.7, 0.2][i]));
    const root = project({ "data.jsonl": jsonl(...lines, line("2", "y", 1), line("2", "z", 1), same) });
    expect(await pushed(root, dpo({ from: "data.jsonl" }))).toEqual({
      up: "bd",
      down: "ce",
      warnings: [
        expect.stringMatching(
          /4 of 8 examples:\n.*line 1 and 2 more: its reward has no higher or lower.*\n.*line 8: .* the same/,
        ),
      ],
    });
  });

  test("a pair may be two whole chats", async () => {
    const [chosen, rejected] = ["a", "b"].map((reply) => [user("?"), assistant(reply)]);
    const root = project({ "data.jsonl": jsonl({ prompt: "?", chosen, rejected, messages: chosen }) });
    expect((await learn(root, dpo({ from: "data.jsonl" }))).rows).toEqual(["\nuser: ?|a\0", "\nuser: ?|b\0"]);
  });

  test("the samples of an evaluation are rated examples, and pairs", async () => {
    const [root, replies] = [project(), ["a", "b"]];
    const store = sqliteStore(join(root, "earlier/store.sqlite"));
    const trainer = new Trainer({ llm: await scriptedModel(() => replies.pop()), store, val: ["?"], valSamples: 2 });
    await trainer.evaluate(async (task, { llm }) => (await ask(llm, task)) === "a", { out: join(root, "earlier") });
    await store.close();
    for (const method of [kto, dpo]) {
      expect(await pushed(root, method({ from: "earlier" }))).toEqual({ up: "a", down: "b", warnings: [] });
    }
  });
});

test("a policy gives a written reply the sets that sampling it would, and none once it leaves the grammar", async () => {
  const policy = await bigramPolicy().open({ seed: 0 });
  const chat = { messages: [user("?")], constraint: { regex: "[a-c]{3}" } };
  const { tokens, allowed } = await policy.sample({ prompt: await policy.encodeChat(chat), chat });
  expect(await policy.allowed(chat, tokens)).toEqual(allowed);
  expect(await policy.allowed(chat, [...tokens, 97])).toEqual([...allowed, null]);
  expect(await policy.allowed(chat, await policy.encode("azb"))).toEqual([allowed[0], null, null]);
  expect(await policy.allowed({ messages: chat.messages }, tokens)).toBeUndefined();
});
