import { extendGrpoSchema, runGrpo } from "@agl/algo-grpo";
import { expect, test } from "vitest";
import { call, dropped, simulate } from "./simulation.js";

const schema = extendGrpoSchema({}, () => ({ steps: 1, tasksPerStep: 1, groupSize: 2, normalizeByStd: false }));

/** One step, in which copy n of a task samples the token n. */
async function step(stages, rewardOf = (copy) => copy) {
  const algorithm = (options) => ({ run: (ctx) => runGrpo(ctx, schema.parse(options), stages) });
  const play = (task, copy, { ask }) => ask(() => call([task], [copy])).then(() => rewardOf(copy));
  const { steps, groups, policy } = await simulate({ maxTokens: 9 }, play, { algorithm });
  return { metrics: steps[0], groups, ...policy.updates[0] };
}

test("draw chooses the tasks, and launch lays its options over GRPO's", async () => {
  const { groups, rows } = await step({
    draw: (count) => Array(count).fill(7),
    launch: (task) => ({ copies: 4, sampling: { topK: task }, metadata: { task } }),
  });
  expect(groups).toMatchObject([{ task: 7, metadata: { task: 7 }, sampling: { topK: 7, maxTokens: 9 } }]);
  expect(rows.map(({ advantages }) => advantages[0])).toEqual([-1.5, -0.5, 0.5, 1.5]);
});

test("reward changes what is compared, and metrics joins the step's line", async () => {
  const negate = (result) => ({ ...result, reward: -result.reward });
  const { rows, metrics } = await step({
    reward: (groups) => groups.map((group) => ({ ...group, results: group.results.map(negate) })),
    metrics: () => ({ "mine/answer": 42 }),
  });
  expect([rows.map(({ advantages }) => advantages[0]), metrics["mine/answer"]]).toEqual([[0.5, -0.5], 42]);
});

test("a tied row that the rows stage rescues counts as trained", async () => {
  function rows(batch) {
    batch.rollouts[0].rows[0].advantages.fill(1);
    return batch;
  }
  const { metrics } = await step({ rows }, () => 0);
  expect([metrics["calls/trained"], dropped(metrics)]).toEqual([1, { noAdvantage: 1 }]);
});

test("rows that a stage removes leave the average, and rows that it adds join it", async () => {
  const added = { prompt: [5], response: [6], mask: [1], advantages: [3], samplerLogprobs: null, turns: [] };
  const { slopes, metrics } = await step({
    rows: ({ rollouts: [, second], loss }) => ({ loss, rollouts: [second, { rows: [added] }] }),
  });
  expect(slopes).toEqual([[-0.5 / 2], [-3 / 2]]);
  expect(metrics).toMatchObject({ "calls/captured": 2, "calls/trained": 1, "calls/dropped/removed": 1 });
});
