// Seeded simulations of how often a comparison is wrong. They need only Node, and are here for the time that they take.
import { compareModels } from "@agl/runs/internal";
import { randomStream } from "@agl/utils";
import { expect, test } from "vitest";

const repeat = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const TRIALS = 2000;

/** Tasks of mixed difficulty, and a function that draws a model's scores on them. */
function world(random, { tasks, isBinary = true, samples = 1, seeds = 1, seedSpread = 0, picks = 1 }) {
  const ease = repeat(tasks, () => 0.15 + 0.7 * random());
  const sample = (chance) => (isBinary ? Number(random() < chance) : -chance * Math.log(1 - random()));
  const total = (values) => values.reduce((sum, value) => sum + value, 0);
  function seed(shift, picks) {
    const luck = seedSpread * (total(repeat(3, random)) - 1.5) * 2;
    const validate = () =>
      ease.map((chance, task) => total(repeat(samples, () => sample(chance + luck + shift(task)))) / samples);
    const [best] = repeat(picks, validate).sort((a, b) => total(b) - total(a));
    return best.map((reward, id) => ({ task: { id, kind: id % 5 }, reward }));
  }
  return ({ shift = () => 0, ...own } = {}) => {
    const model = { seeds, picks, ...own };
    return { seeds: repeat(model.seeds, () => seed(shift, model.picks)), picks: model.picks, seeded: true };
  };
}

/** The share of the trials in which each of the answers is yes. */
function shares(name, trial, trials = TRIALS) {
  const random = randomStream(0, name);
  const answers = repeat(trials, () => trial(random));
  return answers[0].map((_, index) => answers.filter((each) => each[index]).length / trials);
}

/** A chance, and three standard errors of so many trials. */
const about = (chance) => chance + 3 * Math.sqrt((chance * (1 - chance)) / TRIALS);

test.each([
  ["3 binary tasks", { tasks: 3 }],
  ["12 binary tasks", { tasks: 12 }],
  ["30 binary tasks", { tasks: 30 }],
  ["200 binary tasks", { tasks: 200 }],
  ["8 skewed continuous tasks", { tasks: 8, isBinary: false }],
  ["100 skewed continuous tasks", { tasks: 100, isBinary: false }],
  ["8 samples of 20 tasks", { tasks: 20, samples: 8 }],
  ["2 seeds that vary much", { tasks: 40, seeds: 2, seedSpread: 0.15 }],
  ["5 seeds that vary much", { tasks: 40, seeds: 5, seedSpread: 0.15 }],
  ["3 seeds that do not vary", { tasks: 40, seeds: 3 }],
  ["3 seeds against 1", { tasks: 40, seeds: 3, seedSpread: 0.15 }, { seeds: 1 }],
  ["the best of 10 validations against the same", { tasks: 40, picks: 10 }],
  ["the best of 10 validations against one", { tasks: 40, picks: 10 }, { picks: 1 }],
  ["the same under 4 seeds", { tasks: 30, seeds: 4, picks: 10 }, { picks: 1 }],
  ["a sweep of 6", { tasks: 50 }, {}, 5],
])(
  "equal models are called different about 5% of the time at most, and in a slice 1%: %s",
  (name, options, baseline = {}, count = 1) => {
    const [inAll, inSlice] = shares(name, (random) => {
      const draw = world(random, options);
      const found = compareModels(
        draw(baseline),
        repeat(count, () => draw()),
      );
      return [found, found.flatMap(({ slices }) => slices)].map((all) =>
        all.some(({ verdict }) => verdict !== "unclear"),
      );
    });
    expect(inAll).toBeLessThanOrEqual(about(0.05));
    expect(inSlice).toBeLessThanOrEqual(about(0.01));
  },
);

test("a gain of 15 points on 200 tasks is found, and so is a slice that lost 60", () => {
  const [gain, slice] = shares(
    "power",
    (random) => {
      const draw = world(random, { tasks: 200 });
      const against = (shift) => compareModels(draw(), [draw({ shift })])[0];
      const worse = against((task) => (task % 5 === 2 ? -0.6 : 0)).slices.filter(({ verdict }) => verdict === "lower");
      return [against(() => 0.15).verdict === "higher", worse.map(({ value }) => value).join() === "2"];
    },
    300,
  );
  expect(Math.min(gain, slice)).toBeGreaterThan(0.85);
});
