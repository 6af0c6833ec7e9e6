// Each method against its formula, worked by hand or computed here in another way.
import { readTraining } from "@agl/adapter-triplet";
import { distill, expertIteration, groupAdvantages, grpo } from "@agl/algo-grpo";
import { bigramPolicy } from "@agl/testing";
import { mean, sum } from "@agl/utils";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { call, dropped, oneGroup, scriptedPolicy, simulate } from "./simulation.js";

const near = (values) => values.map((value) => expect.closeTo(value, 4));
const firstAdvantages = (rows) => rows.map(({ advantages }) => advantages[0]);
/** A call that saw `content`, and makes a row of its own. */
const turn = (content = "Q") => call([1], [2], {}, { request: { messages: [{ role: "user", content }] } });
const scoring =
  (rewardOf) =>
  (task, copy, { ask, launch }) =>
    ask(() => turn()).then(() => rewardOf(task, copy, launch));

describe("MaxRL", () => {
  test("divides by the mean, so a rare pass weighs 1/p", async () => {
    const rollouts = [1, 0, 0, 0].map((reward) => [reward, turn()]);
    expect(firstAdvantages((await oneGroup({ advantage: "maxrl" }, rollouts)).rows)).toEqual(near([3, -1, -1, -1]));
    expect(groupAdvantages([0, 0, null], { advantage: "maxrl", advEps: 0 })).toEqual([0, 0, null]);
  });

  test("refuses a negative reward", () => {
    expect(() => groupAdvantages([1, -2], { advantage: "maxrl" })).toThrow("scored -2. Keep rewards at 0 or more");
  });
});

test("turnDiscount makes a quick win worth more, and a slow loss no better", async () => {
  const rollouts = [8, -3].flatMap((reward) => [
    [reward, turn()],
    [reward, turn(), turn()],
  ]);
  const { rows } = await oneGroup({ turnDiscount: 0.5, normalizeByStd: false }, rollouts);
  // The rewards become 4, 2, −3 and −3.
  expect(firstAdvantages(rows)).toEqual([4, 2, 2, -3, -3, -3]);
});

describe("GiGPO", () => {
  /** An episode is a list of `[observation, reward]`. Gives every turn's advantage. */
  async function advantages(options, episodes, rewardMode) {
    async function play(_, copy, { ask, report }) {
      for (const [observation, reward] of episodes[copy]) await ask(() => turn(observation)).then(() => report(reward));
      return rewardMode === "final" ? episodes[copy].at(-1)[1] : sum(episodes[copy].map(([, reward]) => reward));
    }
    // With an entropy bonus, even a row with no advantage reaches the policy.
    const given = { preset: "gigpo", steps: 1, tasksPerStep: 1, groupSize: episodes.length, entropyCoef: 1 };
    const { policy, steps } = await simulate({ ...given, ...options }, play, { rewardMode });
    return { values: firstAdvantages(policy.updates[0].rows), metrics: steps[0] };
  }

  test("a group that all wins is no tie, as the quicker way out of a state is better", async () => {
    const episodes = [
      [["hall", 8]],
      [
        ["hall", 5],
        ["cellar", 5],
        ["hall", 8],
      ],
    ];
    // Under "final" the fives do not count. The returns from the hall are 8, 2 and 8, and the cellar is a pool of one.
    const { values, metrics } = await advantages({ stepDiscount: 0.5 }, episodes, "final");
    expect([values, metrics["train/tiedGroups"]]).toEqual([[2, -4, 0, 2], 0]);
  });

  test("any episodes get A_episode + w·A_step", async () => {
    const step = fc.tuple(fc.constantFrom("a", "b", "c"), fc.integer({ min: -2, max: 3 }));
    const group = fc.array(fc.array(step, { minLength: 1, maxLength: 4 }), { minLength: 2, maxLength: 4 });
    const property = fc.asyncProperty(group, fc.boolean(), async (episodes, normalizeByStd) => {
      function relative(value, all) {
        const std = Math.sqrt(sum(all.map((other) => (other - mean(all)) ** 2)) / Math.max(1, all.length - 1));
        return (value - mean(all)) / (normalizeByStd ? std + 1e-6 : 1);
      }
      const totals = episodes.map((episode) => sum(episode.map(([, reward]) => reward)));
      const returnOf = (rest) => sum(rest.map(([, reward], k) => 0.75 ** k * reward));
      const turns = episodes.flatMap((own, e) => own.map(([seen], t) => ({ e, seen, future: returnOf(own.slice(t)) })));
      const expected = turns.map(({ e, seen, future }) => {
        const pool = turns.filter((other) => other.seen === seen).map((other) => other.future);
        return relative(totals[e], totals) + 2 * relative(future, pool);
      });
      const { values } = await advantages({ stepDiscount: 0.75, stepWeight: 2, normalizeByStd }, episodes, "stepSum");
      expect(values).toEqual(near(expected));
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });
});

describe.each(["sync", "partial", "async"])("under %s", (schedule) => {
  const one = { schedule, steps: 1, tasksPerStep: 1, poolSize: 1, groupSize: 4, normalizeByStd: false };

  test.each([
    ["stops once it has two of each", ["0000", "0100", "1110", "1111"], 3, [2 / 3, 2 / 3, -1 / 3, -1 / 3]],
    ["makes up for a lack of passes", ["0000", "0000", "0000", "0001"], 4, [15 / 16, -1 / 16, -1 / 16, -1 / 16]],
    ["makes up for a lack of failures", ["1111", "1011", "1111", "1111"], 4, [1 / 16, 1 / 16, 1 / 16, -15 / 16]],
  ])("adaptive sampling %s, with the baseline over every round", async (_, rounds, launched, expected) => {
    const play = scoring((task, copy, launch) => (task === 0 ? Number(rounds[launch][copy]) : null));
    const { groups, policy, steps } = await simulate({ ...one, adaptiveRounds: 4 }, play);
    expect(groups.filter(({ task }) => task === 0)).toHaveLength(launched);
    expect(firstAdvantages(policy.updates[0].rows)).toEqual(near(expected));
    // The reward that is logged is that of the first round, which no outcome chose.
    expect(steps[0]["train/reward"]).toBe(mean([...rounds[0]].map(Number)));
    expect(steps[0]).toMatchObject({ "calls/trained": 4, "calls/dropped/removed": 4 * launched - 4 });
  });

  test("tasks that always or never pass are drawn a fifth as often, though dynamic sampling discards them", async () => {
    const play = scoring((task, copy) => ({ easy: 1, hard: 0, even: copy % 2 })[task]);
    const options = { steps: 60, tasksPerStep: 3, groupSize: 2, taskChoice: "difficulty", dynamicSampling: true };
    const { groups } = await simulate({ ...options, schedule, maxStaleness: 60 }, play, {
      train: ["easy", "even", "hard"],
    });
    const draws = (wanted) => groups.filter(({ task }) => task === wanted).length;
    expect(groups.slice(0, 3).map(({ task }) => task)).toEqual(["easy", "even", "hard"]);
    for (const task of ["easy", "hard"]) expect(Math.abs(draws(task) / draws("even") - 0.2)).toBeLessThan(0.08);
  });
});

describe("a demonstration", () => {
  async function step(demonstration, rewardOf = (task, copy) => task * copy) {
    const { encode, encodeChat } = await bigramPolicy().open({ seed: 0 });
    const policy = Object.assign(scriptedPolicy(), { encode, encodeChat });
    const options = { steps: 1, tasksPerStep: 2, groupSize: 2, normalizeByStd: false, demonstration };
    const run = await simulate(options, scoring(rewardOf), { policy });
    const added = policy.updates[0].rows.filter(({ turns }) => turns.length === 0);
    const texts = added.map(({ prompt, response }) => `${Buffer.from(prompt)}|${Buffer.from(response)}`);
    return { ...run, ...policy.updates[0], texts };
  }

  test("joins only the group in which all failed, as one more rollout with the gradient of fine-tuning", async () => {
    const { texts, slopes, steps } = await step((task) => `a${task}`);
    expect(texts).toEqual(["\nuser: Q|a0\0"]);
    // Five rollouts share the average, and the demonstration has three tokens.
    expect(slopes).toEqual([near([0.1]), near([-0.1]), near([-1 / 15, -1 / 15, -1 / 15])]);
    expect(steps[0]).toMatchObject({ "train/demonstrations": 1, "train/tiedWrong": 1, "train/entropy": 1 });
  });

  test("may be chats, whose replies of weight 0 are only context", async () => {
    const say = (content, weight) => [
      { role: "user", content: "?" },
      { role: "assistant", content, weight },
    ];
    const { texts } = await step(async () => [{ messages: [...say("no", 0), ...say("yes")] }]);
    expect(texts).toEqual(["\nuser: ?no\0\nuser: ?|yes\0"]);
  });

  test("is left out if there is none, if it is too long, or if the rollouts only crashed", async () => {
    const crashing = (task, copy) => (task ? copy : null);
    expect((await step(() => null)).texts).toEqual([]);
    expect((await step(() => "a", crashing)).texts).toEqual([]);
    const { texts, warnings } = await step(() => "a".repeat(100));
    expect([texts, warnings]).toEqual([[], [expect.stringContaining("over 100 tokens")]]);
  });

  test("is refused if it is no reply, or if dynamic sampling would discard its groups", async () => {
    await expect(step(() => 42)).rejects.toThrow("`demonstration`: it must give an array of chats");
    expect(() => grpo({ demonstration: () => "a", dynamicSampling: true })).toThrow("set it to false");
  });
});

describe("expert iteration", () => {
  const run = (options, play) => simulate(options, play, { algorithm: expertIteration });

  test("is −Σ lp / N over the tokens of the passes, and no failure costs compute", async () => {
    const play = (task, _, { ask }) =>
      ask(() => call([task], Array(task + 1).fill(2))).then(() => [1, 0.9, 3, null][task]);
    const { policy, steps } = await run({ steps: 1, tasksPerStep: 4 }, play);
    expect(policy.updates.map(({ slopes }) => slopes)).toEqual([[[-0.25], [-0.25, -0.25, -0.25]]]);
    expect([steps[0]["train/loss"], dropped(steps[0])]).toEqual([1, { missingReward: 1, removed: 1 }]);
  });

  test("makes one pass, in mini-batches of eight rollouts", async () => {
    const play = scoring((task) => task % 2);
    const { policy } = await run({ steps: 1 }, play);
    expect([policy.updates.map(({ rows }) => rows.length), policy.passes]).toEqual([[8, 8, 8, 8], []]);
  });

  test("says so when nothing passes, and goes on", async () => {
    const play = scoring(() => 0);
    const { warnings, steps } = await run({ steps: 4, tasksPerStep: 2 }, play);
    expect([warnings, steps.length]).toEqual([[expect.stringContaining("None passed, which takes a reward of 1")], 4]);
  });
});

describe("distillation", () => {
  const bytes = async (text) => [...Buffer.from(text)];
  /** The teacher gives the token n a log-prob of −n. The student sampled each at −1. */
  function setUp({ encode = bytes, contextLength = 100 } = {}) {
    const opened = { ...scriptedPolicy((token) => -token), encode, info: { model: "big", contextLength } };
    opened.close = async () => void Object.assign(opened, { closed: true });
    const world = { algorithm: distill, policy: Object.assign(scriptedPolicy(), { encode: bytes }) };
    return { opened, teacher: { name: "teacher", open: async () => opened }, world };
  }

  test("alone, a token's advantage is lpTeacher − lp, with no reward and no sibling", async () => {
    const { opened, teacher, world } = setUp();
    const { rows, metrics } = await oneGroup({ teacher }, [[null, call([9], [0, 4]), call([9, 0, 4, 7], [3])]], world);
    expect(rows[0].advantages).toEqual([1, -3, 0, -2]);
    expect(metrics).toMatchObject({ "distill/kl": 4 / 3, "calls/trained": 2, "train/tiedGroups": 0 });
    expect(opened.closed).toBe(true);
  });

  test("rewardWeight adds GRPO's advantage", async () => {
    const { teacher, world } = setUp();
    const rollouts = [
      [1, call([9], [3])],
      [0, call([9], [0])],
    ];
    const { rows } = await oneGroup({ teacher, rewardWeight: 10, normalizeByStd: false }, rollouts, world);
    expect(firstAdvantages(rows)).toEqual([5 - 2, -5 + 1]);
  });

  test("a call that outgrows the teacher's context is dropped", async () => {
    const { teacher, world } = setUp({ contextLength: 2 });
    const { metrics } = await oneGroup({ teacher }, [[1, call([9], [3]), call([8], [3, 3])]], world);
    expect(dropped(metrics)).toEqual({ rowTooLong: 1 });
  });

  test.each([
    ["everywhere", async (text) => (await bytes(text)).map((byte) => byte + 1)],
    ["in one added token", async (text) => (text === "<think>" ? [300] : bytes(text))],
  ])("a tokenizer that differs %s is refused before any update", async (_, encode) => {
    const { opened, teacher, world } = setUp({ encode });
    const run = oneGroup({ teacher }, [[1, call([9], [3], { text: "<think>" })]], world);
    await expect(run).rejects.toThrow(/teacher big .* different tokenizers/);
    expect([world.policy.updates, opened.closed]).toEqual([[], true]);
  });

  test("an override reaches the teacher's own options, and a teacher must be a policy", () => {
    const changed = distill({ teacher: bigramPolicy() }).with({ teacher: { contextLength: 9 }, rewardWeight: 1 });
    expect(changed.options).toMatchObject({ groupSize: 8, teacher: { options: { contextLength: 9 } } });
    expect(() => changed.with({ teacher: "big" })).toThrow("`teacher` is not valid: expected a policy");
  });
});

describe("what a step reports", () => {
  test("ties are told apart, and pass@k stands beside pass@1", async () => {
    const play = scoring((task, copy) => [0, 0.5, 2, copy, null][task]);
    const [metrics] = (await simulate({ steps: 1, tasksPerStep: 5, groupSize: 2 }, play)).steps;
    expect(metrics).toMatchObject({ "train/tiedWrong": 2, "train/tiedRight": 1 });
    expect(metrics).toMatchObject({ "train/passAt1": 3 / 8, "train/passAtK": 2 / 4 });
  });

  test.each([
    ["None passed", () => 0],
    ["Every one passed", () => 1],
    ["Some tasks always pass", (task) => task % 2],
  ])("the advice for ties names their kind: %s", async (words, rewardOf) => {
    const { warnings } = await simulate({ steps: 3, groupSize: 2 }, scoring(rewardOf));
    expect(warnings).toEqual([expect.stringContaining(words)]);
  });

  test("each rollout is left a note of what became of its calls", async () => {
    const [won, lost, cut] = [turn(), turn(), call([1], [2], { finish: "length" })];
    const { notes } = await oneGroup({ normalizeByStd: false, maskTruncated: true }, [
      [1, won, cut],
      [0, lost],
    ]);
    expect(notes.map((note) => readTraining([note]))).toEqual([
      { step: 1, calls: { [won.id]: { advantage: 0.5 }, [cut.id]: { dropped: "truncated" } } },
      { step: 1, calls: { [lost.id]: { advantage: -0.5 } } },
    ]);
  });

  test.each([
    [{ warmupSteps: 2 }, [4, 8, 8, 8, 8, 8]],
    [{ warmupSteps: 2, learningRateDecay: "linear" }, [4, 8, 8, 6, 4, 2]],
    [{ learningRateDecay: "cosine" }, [8, 4 + 2 * Math.sqrt(3), 6, 4, 2, 4 - 2 * Math.sqrt(3)]],
    [{ warmupSteps: 8, learningRateDecay: "cosine" }, [1, 2, 3, 4, 5, 6]],
  ])("with %j, a learning rate of 8 goes %j", async (options, rates) => {
    const play = scoring((_, copy) => copy);
    const { policy, steps } = await simulate({ steps: 6, tasksPerStep: 1, learningRate: 8, ...options }, play);
    expect(policy.updates.map((update) => update.options.learningRate)).toEqual(near(rates));
    expect(steps.map((step) => step["train/learningRate"])).toEqual(near(rates));
  });
});
