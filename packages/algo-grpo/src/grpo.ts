import { type Algorithm, type AlgorithmContext, type AlgorithmInputs, definePlugin, type Plan } from "@agl/types";
import { Account } from "./account.js";
import { createAdviser } from "./advice.js";
import { prepareBatch } from "./batch.js";
import { type GrpoConfig, type GrpoOptions, grpoSchema, samplingOf } from "./config.js";
import type { Hooks, Revision } from "./hooks.js";
import { lossOf } from "./loss.js";
import { Scheduler } from "./scheduler.js";
import { update } from "./update.js";

const DEFAULT_STEPS = 20;

/** Group relative policy optimisation: runs each task several times, and moves toward the rollouts that scored best. */
export function grpo(options: GrpoOptions = {}): Algorithm {
  return definePlugin("grpo", grpoSchema, options, (config) => ({
    plan: async (inputs: AlgorithmInputs) => planOf(inputs, config),
    run: (ctx: AlgorithmContext) => train(ctx, config),
  }));
}

export function planOf(inputs: AlgorithmInputs, config: GrpoConfig): Plan {
  return { steps: countSteps(inputs, config), sampling: samplingOf(config), needsPolicy: true };
}

export function countSteps({ train }: AlgorithmInputs, { steps, epochs, tasksPerStep }: GrpoConfig): number {
  // With no tasks there is still one step, whose draw says what is missing.
  return steps ?? (epochs ? Math.ceil((epochs * train.length) / tasksPerStep) || 1 : DEFAULT_STEPS);
}

export async function train(ctx: AlgorithmContext, config: GrpoConfig, hooks: Hooks = {}): Promise<void> {
  const { policy } = ctx;
  const { syncInterval, schedule } = config;
  const steps = countSteps(ctx, config);
  const scheduler = new Scheduler(ctx, config, hooks);
  const loss = typeof config.loss === "function" ? config.loss : lossOf(config);
  const advise = createAdviser(ctx.log, schedule === "sync" && syncInterval === 1);

  while (ctx.step < steps) {
    const account = new Account();
    const metrics = await scheduler.step(account, async (collected) => {
      const { groups, metrics: reviewed } = (await hooks.review?.(collected)) ?? { groups: collected };
      const started = performance.now();
      const batch = await prepareBatch(groups, ctx, config, account);
      const revised: Revision = (await hooks.revise?.(batch.rollouts.flat(), loss, groups)) ?? { loss };
      const learned = await update(batch.rollouts, revised.loss, ctx, config);
      const updated = performance.now();
      if ((ctx.step + 1) % syncInterval === 0) await policy.publish();
      const times = { "time/update": (updated - started) / 1000, "time/publish": (performance.now() - updated) / 1000 };
      return { ...reviewed, ...batch.metrics, ...learned, ...revised.metrics?.(), ...times };
    });
    if (ctx.step + 1 === steps) await scheduler.close(account);
    const all = { ...metrics, ...account.metrics, "train/version": policy.version };
    advise(all, account);
    await ctx.endStep(all);
  }
}
