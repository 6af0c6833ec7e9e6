// Each method teaches the bigram policy a task of the kind that it is meant for, under every schedule.
import { distill, expertIteration, grpo } from "@agl/algo-grpo";
import { bigramPolicy } from "@agl/testing";
import { deriveSeed, randomStream, sum } from "@agl/utils";
import { describe, expect, test } from "vitest";
import { call, simulate } from "./simulation.js";

const request = { messages: [{ role: "user", content: "?" }] };
const prompt = [...Buffer.from("\nuser: ?")];
const bytesBelow = (limit) => Array.from({ length: limit }, (_, byte) => [byte]);

/** An agent that asks until its reply is one of `answers`, at most `turns` times. `score` says what that earns. */
const game = (answers, turns = 1, score = Number) => ({ answers, turns, score });
const COMMON = game(bytesBelow(32));
const RARE = game(bytesBelow(8));
const NEVER_FOUND = game([[...Buffer.from("yes\0")]]);
const ALWAYS_WON = game(bytesBelow(32), 4, () => 1);
const UNSCORED = game(bytesBelow(32), 1, () => null);

/** A bigram policy whose logits for these replies stand 2·`gap` above the rest. */
async function preferring(replies, gap) {
  const policy = await bigramPolicy({ learningRate: 1.5 }).open({ seed: 1 });
  const rows = replies.map((response) => ({ prompt, response }));
  await policy.forwardBackward(rows, () => ({ value: 0, dLogprobs: [-1] }));
  await policy.optimStep({ learningRate: gap });
  await policy.publish();
  return policy;
}

/** The exact chance that the trained policy's first reply is right. */
async function train(algorithm, options, { answers, turns, score }) {
  // Like a real student, that of a teacher starts with a few likely replies. One in eight of them is right.
  const policy = await (options.teacher ? preferring(bytesBelow(46).slice(30), 8) : preferring([], 0));
  async function play(_, copy, { ask, wait, launch }) {
    let isRight = false;
    for (let turn = 0; turn < turns && !isRight; turn++) {
      const sample = await policy.sample({
        prompt,
        maxTokens: answers[0].length,
        seed: deriveSeed(launch, copy, turn),
      });
      await ask(() => call(prompt, sample.tokens, sample, { request }));
      isRight = answers.some((answer) => answer.join() === sample.tokens.join());
    }
    await wait(randomStream(launch, copy)() < 0.05 ? 30 : 10);
    return score(isRight);
  }
  await simulate({ steps: 6, ...options }, play, { algorithm, policy, train: [0, 1, 2, 3] });
  const rows = answers.map((response) => ({ prompt, response }));
  const scores = await policy.logprobs(rows, { weights: "published" });
  return sum(scores.map(({ logprobs }) => Math.exp(sum(logprobs))));
}

const teacher = { name: "teacher", open: () => preferring(COMMON.answers, 3) };
const small = { tasksPerStep: 4, groupSize: 8 };

describe.each(["sync", "partial", "async"])("under %s", (schedule) => {
  test.each([
    ["MaxRL", grpo, { ...small, advantage: "maxrl" }, COMMON],
    ["choice by difficulty", grpo, { ...small, taskChoice: "difficulty" }, COMMON],
    ["adaptive sampling", grpo, { ...small, adaptiveRounds: 4 }, RARE],
    ["GiGPO", grpo, { ...small, preset: "gigpo" }, ALWAYS_WON],
    ["a discount for turns", grpo, { ...small, turnDiscount: 0.9 }, ALWAYS_WON],
    ["a demonstration", grpo, { ...small, demonstration: () => "yes" }, NEVER_FOUND],
    ["expert iteration", expertIteration, { tasksPerStep: 32 }, COMMON],
    ["distillation", distill, { teacher }, UNSCORED],
    ["distillation with a reward", distill, { ...small, teacher, rewardWeight: 1 }, COMMON],
  ])("%s learns", async (_, algorithm, options, task) => {
    expect(await train(algorithm, { ...options, schedule }, task)).toBeGreaterThan(0.5);
  });
});

test("plain GRPO learns nothing where all win or all fail", async () => {
  expect(await train(grpo, small, ALWAYS_WON)).toBeCloseTo(1 / 8, 6);
  expect(await train(grpo, small, NEVER_FOUND)).toBeLessThan(1e-9);
});
