import { type Algorithm, type AlgorithmContext, definePlugin } from "@agl/types";
import { Account } from "./account.js";
import { createAdviser } from "./advice.js";
import { prepareBatch } from "./batch.js";
import { type GrpoConfig, type GrpoOptions, grpoSchema } from "./config.js";
import { Scheduler } from "./scheduler.js";
import { update } from "./update.js";

const DEFAULT_STEPS = 20;

/** Group relative policy optimisation: runs each task several times, and moves toward the rollouts that scored best. */
export function grpo(options: GrpoOptions = {}): Algorithm {
  return definePlugin("grpo", grpoSchema, options, (config) => ({
    steps: config.epochs ? undefined : (config.steps ?? DEFAULT_STEPS),
    run: (ctx: AlgorithmContext) => train(ctx, config),
  }));
}

async function train(ctx: AlgorithmContext, config: GrpoConfig): Promise<void> {
  const { policy } = ctx;
  const { epochs, tasksPerStep, syncInterval, schedule } = config;
  const steps = epochs ? Math.ceil((epochs * ctx.train.length) / tasksPerStep) : (config.steps ?? DEFAULT_STEPS);
  const scheduler = new Scheduler(ctx, config);
  const advise = createAdviser(ctx.log, schedule === "sync" && syncInterval === 1);

  while (ctx.step < steps) {
    const account = new Account();
    const metrics = await scheduler.step(account, async (groups) => {
      const started = performance.now();
      const batch = await prepareBatch(groups, ctx, config, account);
      const learned = await update(batch.rollouts, ctx, config);
      if ((ctx.step + 1) % syncInterval === 0) await policy.publish();
      return { ...batch.metrics, ...learned, "time/update": (performance.now() - started) / 1000 };
    });
    if (ctx.step + 1 === steps) await scheduler.close();
    const all = { ...metrics, ...account.metrics, "train/version": policy.version };
    advise(all, account);
    await ctx.endStep(all);
  }
}
