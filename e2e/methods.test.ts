// The methods for sparse rewards under the real Trainer: a run that is stopped and resumed is the run that was not.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { distill, expertIteration, grpo } from "@agl/algo-grpo";
import { sft } from "@agl/algo-sft";
import { Trainer } from "@agl/core";
import { bigramPolicy } from "@agl/testing";
import { afterAll, expect, test } from "vitest";
import { agent, ask, questions } from "./support/toy.js";

const root = mkdtempSync(join(tmpdir(), "agl-methods-"));
afterAll(() => rmSync(root, { recursive: true, force: true }));
const logger = { debug() {}, info() {}, warn() {}, error() {} };

/** The run's metrics, but for its times. It is stopped as it logs the step `stopAt`. */
async function fit(name, algorithm, play, { stopAt, resume } = {}) {
  const [out, stop] = [join(root, name), new AbortController()];
  const onEvent = ({ type, step }) => type === "step" && step === stopAt && stop.abort(new Error("stopped"));
  const config = { train: questions(3), policy: bigramPolicy({ learningRate: 0.5 }), algorithm, logger, onEvent };
  await new Trainer(config).fit(play, { out, resume, signal: stop.signal });
  const lines = readFileSync(join(out, "metrics.jsonl"), "utf8").trim().split("\n");
  return lines.map((line) => JSON.parse(line, (key, value) => (key.startsWith("time/") ? undefined : value)));
}

const rates = { steps: 4, warmupSteps: 1, learningRateDecay: "cosine" };
const common = { ...rates, tasksPerStep: 2, taskChoice: "difficulty" };
const sparse = { groupSize: 2, adaptiveRounds: 2, adaptiveKeep: 2, demonstration: () => "\u00ff" };
const unscored = (...given) => agent(...given).then(() => null);
const chats = join(root, "chats.jsonl");
writeFileSync(chats, '{"messages": [{"role": "user", "content": "?"}, {"role": "assistant", "content": "a"}]}');

/** A bigram policy that prefers some bytes to others. */
const teacher = {
  name: "teacher",
  async open(options) {
    const policy = await bigramPolicy().open(options);
    const rows = [..."<>"].map((last) => ({ prompt: [last.charCodeAt(0)], response: [1] }));
    await policy.forwardBackward(rows, () => ({ value: 0, dLogprobs: [-1] }));
    await policy.optimStep();
    await policy.publish();
    return policy;
  },
};

test.each([
  ["grpo", grpo({ ...common, ...sparse, preset: "gigpo", turnDiscount: 0.9 }), agent],
  ["expertIteration", expertIteration({ ...common, tasksPerStep: 6 }), agent],
  ["distill", distill({ ...common, teacher }), unscored],
  ["sft", sft({ ...rates, from: chats }), agent],
])("%s resumes exactly, at the rate that was due", async (name, algorithm, play) => {
  const whole = await fit(`${name}-whole`, algorithm, play);
  await expect(fit(name, algorithm, play, { stopAt: 2 })).rejects.toThrow("stopped");
  expect(await fit(name, algorithm, play, { resume: true })).toEqual(whole);
  const due = [0.5, 0.5, 0.375, 0.125].map((rate) => expect.closeTo(rate));
  expect(whole.map((line) => line["train/learningRate"])).toEqual(due);
  expect(whole.some((line) => line["train/gradNorm"] > 0)).toBe(true);
});

test.each([
  ["top-p", { topP: 0.8 }, {}],
  ["a choice", {}, { structured_outputs: { choice: ["ab", "c"] }, max_tokens: 4 }],
])("under %s, the learner and a teacher score a token as it was sampled", async (name, sampling, request) => {
  // Two turns that share a row.
  async function twoTurns(_, { llm }) {
    const first = { role: "user", content: "?" };
    const reply = { role: "assistant", content: await ask(llm, "?", { max_tokens: 2000 }) };
    return (await ask(llm, "", { messages: [first, reply, first], ...request })).length;
  }
  const options = { steps: 1, tasksPerStep: 1, groupSize: 3, klCoef: 0.1, teacher: bigramPolicy(), rewardWeight: 1 };
  const [line] = await fit(name, distill({ ...options, ...sampling }), twoTurns);
  const zero = expect.closeTo(0, 5);
  expect(line).toMatchObject({ "train/rows": 3, "train/samplerGap": zero, "train/kl": zero, "distill/kl": zero });
});

test("sft() imitates the demonstrations of the tasks that it draws, and goes on with them after a resume", async () => {
  const say = (content, weight) => [
    { role: "user", content: "?" },
    { role: "assistant", content, weight },
  ];
  const demonstration = ({ index }) =>
    index ? [{ messages: [...say("context", 0), ...say("a".repeat(index))] }] : null;
  const algorithm = sft({ demonstration, batchSize: 1, epochs: 2 });
  await expect(fit("shown", algorithm, agent, { stopAt: 2 })).rejects.toThrow("stopped");
  const lines = await fit("shown", algorithm, agent, { resume: true });
  expect(lines).toEqual(await fit("shown-whole", algorithm, agent));
  // A reply's end token is imitated too.
  expect(lines.map((line) => line["train/tokens"]).sort()).toEqual([0, 0, 2, 2, 3, 3]);

  await expect(fit("none", sft({ demonstration: () => null }), agent)).rejects.toThrow(
    "no reply that the model could train on",
  );
  for (const options of [{}, { demonstration, from: chats }]) expect(() => sft(options)).toThrow("give either");
});
