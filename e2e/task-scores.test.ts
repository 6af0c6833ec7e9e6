import { join } from "node:path";
import { Trainer } from "@agl/core";
import { RunReader, readScores } from "@agl/runs";
import { memoryStore } from "@agl/store-memory";
import { expect, test } from "vitest";
import { project } from "./support/agl.js";

test("a test of an early best step is found after many later rollouts, and hides none of them", async () => {
  const [out, store] = [join(project(), "run"), memoryStore()];
  const algorithm = {
    name: "worsening",
    steps: 2,
    async run(ctx) {
      await ctx.endStep();
      await ctx.launch(0, { copies: 510 }).results;
      await ctx.endStep();
    },
  };
  const agent = (_, { rollout }) => Number(rollout.id.split("-")[1] === "1");
  const tests = Array.from({ length: 600 }, (_, task) => task + 10);
  const { best } = await new Trainer({ store, algorithm, valEvery: 1 }).fit(agent, { val: [1, 2], test: tests, out });
  expect(best.step).toBe(1);

  const run = await RunReader.open(out, store);
  expect((await readScores(run, 2)).map(({ task }) => task)).toEqual([1, 2]);
  expect((await readScores(run, 1, "test")).map(({ task }) => task)).toEqual(tests);
});
