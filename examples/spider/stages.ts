import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type SftOptions, sft } from "@agl/algo-sft";
import type { SpiderTask } from "@agl/env-spider";
import type { Algorithm, AlgorithmContext } from "@agl/types";
import { SHARING } from "./data.js";

// Each of these wraps an algorithm, and passes `--set algorithm.…` on to it.

type Context = AlgorithmContext<SpiderTask>;
type SqlAlgorithm = Algorithm<SpiderTask>;

/** Draws questions in runs about one database, whose schema the engine then computes once for each run. */
export function byDatabase(inner: SqlAlgorithm): SqlAlgorithm {
  return {
    ...inner,
    with: (overrides) => byDatabase(inner.with?.(overrides) ?? inner),
    async run(ctx) {
      const order = inRuns(ctx.train, ctx.random("runs"));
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

function inRuns(tasks: readonly SpiderTask[], random: () => number): SpiderTask[] {
  const shuffled = <T>(items: readonly T[]) =>
    items
      .map((item) => ({ item, rank: random() }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ item }) => item);
  const runs: SpiderTask[][] = [];
  for (const name of new Set(tasks.map(({ db_id }) => db_id))) {
    const related = shuffled(tasks.filter(({ db_id }) => db_id === name));
    while (related.length > 0) runs.push(related.splice(0, SHARING));
  }
  // A short run would push those after it across the ends of batches, so the short ones come last.
  return shuffled(runs)
    .sort((a, b) => b.length - a.length)
    .flat();
}

export type WarmStart = Required<Pick<SftOptions, "steps" | "batchSize" | "learningRate" | "maxGradNorm">>;

/** Imitates the chats that `demonstrate` gives, at a rate that falls to 0, and then runs `inner` for all of its steps. */
export function warmStarted(
  inner: SqlAlgorithm,
  options: WarmStart,
  demonstrate: (task: SpiderTask) => Promise<object>,
): SqlAlgorithm {
  const { steps, batchSize } = options;

  /** `sft` shuffles its file, so a batch stays together by having a file to itself. */
  async function imitateBatch(ctx: Context): Promise<void> {
    const chats = await Promise.all(ctx.draw(batchSize).map(demonstrate));
    const learningRate = options.learningRate * (1 - ctx.step / steps);
    const dir = await mkdtemp(join(tmpdir(), "agl-spider-"));
    try {
      const from = join(dir, "chats.json");
      await writeFile(from, JSON.stringify(chats));
      await sft({ ...options, from, learningRate, steps: ctx.step + 1 }).run(ctx);
    } finally {
      await rm(dir, { recursive: true });
    }
  }

  return {
    ...inner,
    with: (overrides) => warmStarted(inner.with?.(overrides) ?? inner, options, demonstrate),
    plan: async (inputs) => ({ steps: steps + ((await inner.plan?.(inputs))?.steps ?? 0) }),
    async run(ctx) {
      while (ctx.step < steps) await imitateBatch(ctx);
      await inner.run(Object.create(ctx, { step: { get: () => ctx.step - steps } }));
    },
  };
}
