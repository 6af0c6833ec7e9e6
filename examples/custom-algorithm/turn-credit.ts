import { groupAdvantages } from "@agl/algo-grpo";
import { type Algorithm, type AlgorithmContext, definePlugin, type Loss, type Row, type Triplet } from "@agl/types";
import { z } from "zod";

const optionsSchema = z.strictObject({
  steps: z.int().min(1).default(20),
  tasksPerStep: z.int().min(1).default(8),
  groupSize: z.int().min(2).default(8),
});

/** Compares each turn with the same turn of the task's other rollouts, so a good move in a bad game still gets credit. */
export function turnCredit(options: z.input<typeof optionsSchema> = {}): Algorithm {
  return definePlugin("turnCredit", optionsSchema, options, ({ steps, tasksPerStep, groupSize }) => ({
    steps,
    async run(ctx: AlgorithmContext) {
      while (ctx.step < steps) {
        const launched = ctx.draw(tasksPerStep).map((task) => ctx.launch(task, { copies: groupSize }).results);
        const groups = await Promise.all(launched);
        const rows = groups.flatMap((group) => creditTurns(group.map(({ spans }) => ctx.adapter.adapt(spans))));
        if (rows.length > 0) {
          await ctx.policy.forwardBackward(rows, policyGradient(rows.length));
          await ctx.policy.optimStep();
          await ctx.policy.publish();
        }
        await ctx.endStep({ "train/rows": rows.length });
      }
    },
  }));
}

type Turn = Row & { advantage: number };

/** A triplet is one model call, with the reward that the agent reported after it. */
function creditTurns(rollouts: Triplet[][]): Turn[] {
  return rollouts.flatMap((turns, own) =>
    turns.flatMap(({ prompt, response, allowed }, turn) => {
      const advantage = groupAdvantages(rollouts.map((sibling) => sibling[turn]?.reward ?? null))[own];
      return advantage ? { prompt, response, allowed, advantage } : [];
    }),
  );
}

/** −A·Σ log p, averaged over `count` turns. */
export function policyGradient(count: number): Loss<Turn> {
  return ({ logprobs }, { advantage }) => ({
    value: (-advantage * logprobs.reduce((sum, logprob) => sum + logprob, 0)) / count,
    dLogprobs: logprobs.map(() => -advantage / count),
  });
}
