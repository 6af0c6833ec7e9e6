// Questions about one database share a prefix, its schema, which the engine computes once for those in a batch.
import type { SpiderTask } from "@agl/env-spider";
import type { Algorithm } from "@agl/types";
import { shuffled } from "@agl/utils";
import { SHARING } from "./data.js";

/** Has an algorithm draw its questions in runs about one database. */
export function byDatabase(inner: Algorithm<SpiderTask>): Algorithm<SpiderTask> {
  return {
    ...inner,
    with: (overrides) => byDatabase(inner.with?.(overrides) ?? inner),
    async run(ctx) {
      const random = ctx.random("runs");
      // A short run would push those after it across the ends of batches, so the short ones come last.
      const runs = shuffled(runsOf(shuffled(ctx.train, random)), random).sort((a, b) => b.length - a.length);
      const order = runs.flat();
      let drawn = 0;
      await ctx.persist("drawn", {
        save: () => drawn,
        load(saved) {
          drawn = saved;
        },
      });
      const draw = (count: number) => Array.from({ length: count }, () => order[drawn++ % order.length]);
      await inner.run(Object.create(ctx, { draw: { value: draw } }));
    },
  };
}

/** Gives SFT about `count` of the questions, and at most half, in whole runs. GRPO gets those that SFT has not seen. */
export function divide(tasks: readonly SpiderTask[], count: number) {
  const runs = runsOf(tasks);
  const stride = Math.max(2, Math.floor(tasks.length / count));
  return {
    imitated: runs.filter((_, index) => index % stride === 0).flat(),
    played: runs.filter((_, index) => index % stride !== 0).flat(),
  };
}

function runsOf(tasks: readonly SpiderTask[]): SpiderTask[][] {
  const runs: SpiderTask[][] = [];
  for (const name of new Set(tasks.map(({ db_id }) => db_id))) {
    const related = tasks.filter(({ db_id }) => db_id === name);
    while (related.length > 0) runs.push(related.splice(0, SHARING));
  }
  return runs;
}
