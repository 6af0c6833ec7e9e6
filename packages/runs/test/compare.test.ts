import { compareTasks } from "@agl/runs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";

const scored = (rewards) => rewards.map((reward, task) => ({ task, reward }));
const near = (low, high) => [expect.closeTo(low, 5), expect.closeTo(high, 5)];
const repeat = (count, make) => Array.from({ length: count }, (_, index) => make(index));

describe("intervals, against SciPy's", () => {
  const a = [0.2, 0.5, 0.1, 0.9, 0.4, 0.3, 0.7, 0.6, 0.8, 0.35];
  const b = [0.4, 0.55, 0.3, 0.85, 0.7, 0.45, 0.9, 0.65, 0.95, 0.3];

  test("one seed a side is the paired t interval", () => {
    // ttest_rel(b, a).confidence_interval(0.95), and (0.99)
    expect(compareTasks([scored(a)], [scored(b)])).toMatchObject({
      difference: expect.closeTo(0.12),
      interval: near(0.037054, 0.202946),
      verdict: "higher",
    });
    expect(compareTasks([scored(a)], [scored(b)], { alpha: 0.01 }).interval).toEqual(near(0.000839, 0.239161));
  });

  test("wins and losses are counted, and have the same interval", () => {
    const was = scored(repeat(40, (task) => Number(task < 25)));
    const is = scored(repeat(40, (task) => Number(task >= 12 && task < 28)));
    const { pairs, ...found } = compareTasks([was], [is]);
    expect(found).toMatchObject({
      a: 0.625,
      b: 0.4,
      paired: 40,
      interval: near(-0.409468, -0.040532),
      verdict: "lower",
    });
    const count = (change) => pairs.filter((pair) => pair.change === change).length;
    expect(["fixed", "broken", "same"].map(count)).toEqual([3, 12, 25]);
  });

  test("seeds add their own spread, with Welch's degrees of freedom", () => {
    const shifted = (rewards, shifts) => shifts.map((shift) => scored(rewards.map((reward) => 10 * reward + shift)));
    const { interval } = compareTasks(shifted(a, [0, 0.5, -0.2]), shifted(b, [0.3, -0.6, 0, 1]));
    expect(interval).toEqual(near(0.093002, 2.456998));
  });

  test("a missing reward could have been the worst or the best", () => {
    // The low end is that of b with 0.1 in the gap, and the high end that of b with 0.95.
    expect(compareTasks([scored(a)], [scored(b.with(4, null))])).toMatchObject({
      paired: 9,
      interval: near(-0.054109, 0.268271),
      verdict: "unclear",
    });
  });
});

test("a few tasks prove neither a difference nor the lack of one", () => {
  const all = (count, reward) => [scored(Array(count).fill(reward))];
  expect(compareTasks(all(5, 0), all(5, 1)).verdict).toBe("unclear");
  expect(compareTasks(all(6, 0), all(6, 1)).verdict).toBe("higher");
  // The rule of three.
  expect(compareTasks(all(100, 1), all(100, 1)).interval).toEqual([expect.closeTo(-0.03), expect.closeTo(0.03)]);
  expect(compareTasks(all(1, 0), all(1, 1)).interval).toBeNull();
});

test("a model gains nothing by failing the samples that it would have lost", () => {
  const honest = repeat(50, (task) => ({ task, reward: 0.5 + (task % 2) / 4 }));
  const crashing = honest.map(({ task, reward }) => ({ task, reward: task ? 1 : 0, metrics: { missing: 1 - reward } }));
  expect(compareTasks([honest], [crashing]).verdict).toBe("unclear");
});

test("a reward that lacks one of its terms is not compared with a whole one", () => {
  const by = (scorers) => [repeat(20, (task) => ({ task, reward: scorers.length, scorers }))];
  expect(compareTasks(by(["tests"]), by(["tests", "judge"]))).toMatchObject({ paired: 0, verdict: "unclear" });
});

test("tasks are paired by content, in any order of tasks and keys, and a repeated task counts each time", () => {
  const a = [{ x: 1, y: 2 }, { x: 2 }, { x: 2 }, { x: 3 }].map((task, reward) => ({ task, reward }));
  const b = [{ x: 9 }, { x: 2 }, { y: 2, x: 1 }, { x: 2 }, { x: 8 }].map((task, reward) => ({ task, reward }));
  const { pairs, onlyA, onlyB } = compareTasks([a], [b]);
  expect(pairs.map(({ was, is }) => `${was}→${is}`)).toEqual(["0→2", "1→1", "2→3"]);
  expect([onlyA, onlyB]).toEqual([1, 2]);
});

test("swapping the sides mirrors the result, whose interval holds the difference", () => {
  const reward = fc.option(
    fc.integer({ min: -4, max: 4 }).map((value) => value / 4),
    { freq: 20 },
  );
  const side = fc.array(fc.array(reward, { minLength: 12, maxLength: 12 }).map(scored), { minLength: 1, maxLength: 3 });
  const property = fc.property(side, side, (a, b) => {
    const [{ difference, interval }, back] = [compareTasks(a, b), compareTasks(b, a)];
    expect(back.interval).toEqual(near(-interval[1], -interval[0]));
    expect(interval[0] <= difference && difference <= interval[1]).toBe(true);
  });
  fc.assert(property, { seed: 1 });
});
