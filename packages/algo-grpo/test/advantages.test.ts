import { groupAdvantages } from "@agl/algo-grpo";
import { sum } from "@agl/utils";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { call, dropped, oneGroup } from "./simulation.js";

const near = (values) => values.map((value) => (value === null ? null : expect.closeTo(value, 5.69)));
const firstAdvantages = (rows) => rows.map(({ advantages }) => advantages[0]);

describe("a group's advantages, worked by hand", () => {
  test.each([
    [{}, [1.30558, -0.783348, -0.783348, 0.261116]],
    [{ stdDdof: 0 }, [1.507553, -0.904532, -0.904532, 0.301511]],
    [{ normalizeByStd: false }, [0.625, -0.375, -0.375, 0.125]],
    [{ advantage: "rloo" }, [0.833333, -0.5, -0.5, 0.166667]],
  ])("%j", async (options, expected) => {
    expect(groupAdvantages([1, 0, 0, 0.5], options)).toEqual(near(expected));
    const { rows } = await oneGroup(
      options,
      [1, 0, 0, 0.5].map((reward) => [reward, call([1], [2])]),
    );
    expect(firstAdvantages(rows)).toEqual(near(expected));
  });

  test("ties and a lone rollout give exact zeros", () => {
    expect(groupAdvantages([0.1, 0.1, 0.1])).toEqual([0, 0, 0]);
    expect(groupAdvantages([1])).toEqual([0]);
    expect(groupAdvantages([null, 1], { advantage: "rloo" })).toEqual([null, 0]);
  });

  test("a missing reward is left out", () => {
    expect(groupAdvantages([1, null, 0])).toEqual(near([Math.SQRT1_2 - 1e-6, null, 1e-6 - Math.SQRT1_2]));
  });
});

test("advantages sum to zero, and ignore a shift of every reward", () => {
  const rewards = fc.array(fc.option(fc.integer({ min: -100, max: 100 })), { maxLength: 12 });
  const property = fc.property(rewards, fc.constantFrom("grpo", "rloo"), (group, advantage) => {
    const advantages = groupAdvantages(group, { advantage });
    expect(sum(advantages)).toBeCloseTo(0, 8);
    const shifted = group.map((reward) => (reward === null ? null : reward + 1000));
    expect(groupAdvantages(shifted, { advantage })).toEqual(near(advantages));
  });
  fc.assert(property, { seed: 1 });
});

describe("in a step", () => {
  const plain = { normalizeByStd: false };
  const apart = (count) => Array.from({ length: count }, (_, index) => call([index], [9]));

  test("a rollout enters the baseline once however many rows it has, unless advantageLevel is row", async () => {
    const rollouts = [
      [1, ...apart(3)],
      [0, ...apart(1)],
    ];
    expect(firstAdvantages((await oneGroup(plain, rollouts)).rows)).toEqual([0.5, 0.5, 0.5, -0.5]);
    const byRow = await oneGroup({ ...plain, advantageLevel: "row" }, rollouts);
    expect(firstAdvantages(byRow.rows)).toEqual([0.25, 0.25, 0.25, -0.75]);
  });

  test("a rollout whose rows are all dropped still counts in the baseline", async () => {
    const { rows } = await oneGroup({ ...plain, maxPromptTokens: 1 }, [
      [1, call([1], [2])],
      [0, call([1, 2], [3])],
    ]);
    expect(firstAdvantages(rows)).toEqual([0.5]);
  });

  test("a missing reward never trains, unless missingReward gives it a value", async () => {
    const rollouts = [3, null, 0].map((reward) => [reward, ...apart(1)]);
    const { rows, metrics } = await oneGroup(plain, rollouts);
    expect([firstAdvantages(rows), dropped(metrics)]).toEqual([[1.5, -1.5], { missingReward: 1 }]);
    expect(firstAdvantages((await oneGroup({ ...plain, missingReward: 0 }, rollouts)).rows)).toEqual([2, -1, -1]);
  });

  test("the overlong penalty rises from 0 to its factor across the buffer", async () => {
    const rollouts = [6, 7, 10].map((length) => [1, call([1], [2]), call([3], Array(length).fill(4))]);
    const { rows } = await oneGroup({ ...plain, maxTokens: 10, overlongBuffer: 4, overlongFactor: 2.4 }, rollouts);
    // The rewards become 1, 0.4 and −1.4.
    expect(firstAdvantages(rows)).toEqual(near([1, 1, 0.4, 0.4, -1.4, -1.4]));
  });

  test("a function gives credit per rollout or per call, or leaves a rollout out", async () => {
    const failed = call([1], [], {}, { outcome: "error", sample: null });
    const turns = () => [call([1], [2]), failed, call([1, 2, 3], [4, 5])];
    const { rows } = await oneGroup(
      { advantage: async () => [[[7, 0, -7], 2, null]] },
      [0, 0, 0].map((reward) => [reward, ...turns()]),
    );
    expect(rows.map(({ advantages }) => advantages)).toEqual([
      [7, 0, -7, -7],
      [2, 0, 2, 2],
    ]);
  });

  test.each([[undefined], [[[]]], [[[Number.NaN]]], [[[[1, 2]]]], [[["1"]]]])(
    "a function that gives %j is refused",
    async (credits) => {
      await expect(oneGroup({ advantage: () => credits }, [[1, call([1], [2])]])).rejects.toThrow(
        /rollout 0 of group 0\. Give a finite number, an array with one for each of its 1 call/,
      );
    },
  );
});
