// One step of GRPO, top to bottom: collect groups, turn their rewards into rows, update, publish.
import {
  type Algorithm,
  type AlgorithmContext,
  type AlgorithmInputs,
  definePlugin,
  type LaunchOptions,
  type Loss,
  type Metrics,
  type OptimOptions,
  type Plan,
  type Policy,
} from "@agl/types";
import { optimizerAt, shuffled } from "@agl/utils";
import { advantagesOf } from "./advantages.js";
import { type GrpoConfig, type GrpoOptions, grpoSchema, samplingOf } from "./config.js";
import { averaged, hasGradient, lossOf } from "./loss.js";
import { batchMetrics, createAdviser, passMetrics, recordCalls, type Update, updateMetrics } from "./metrics.js";
import { buildRows, type FinishedGroup, type RolloutRows, type TrainingRow } from "./rows.js";
import { Scheduler } from "./scheduler.js";
import { byDifficulty, demonstrations, keepBalanced } from "./sparse.js";

const DEFAULT_STEPS = 20;

/** What a step trains on, and with. */
export interface Batch {
  rollouts: RolloutRows[];
  loss: Loss<TrainingRow>;
}

/** Where another algorithm changes a step, in the order that they are called. */
export interface Stages {
  /** Gives the next `count` tasks, in place of `ctx.draw`. */
  draw?(count: number): unknown[];
  /** Gives options for a task's group, which are laid over GRPO's own. */
  launch?(task: unknown): LaunchOptions;
  /** Gives the groups to learn from, whose rewards may differ from those collected. */
  reward?(groups: FinishedGroup[]): FinishedGroup[] | Promise<FinishedGroup[]>;
  /** Gives the batch to train on. It may change, add and remove rows, and replace the loss. */
  rows?(batch: Batch, groups: FinishedGroup[]): Batch | Promise<Batch>;
  /** Gives metrics of its own, after the update. */
  metrics?(): Metrics;
}

/** Group relative policy optimisation: runs each task several times, and moves toward the rollouts that scored best. */
export function grpo(options: GrpoOptions = {}): Algorithm {
  return definePlugin("grpo", grpoSchema, options, (config) => ({
    plan: async (inputs: AlgorithmInputs) => planGrpo(inputs, config),
    run: (ctx: AlgorithmContext) => runGrpo(ctx, config),
  }));
}

export function planGrpo(inputs: AlgorithmInputs, config: GrpoConfig): Plan {
  return { steps: countSteps(inputs, config), sampling: samplingOf(config), needsPolicy: true };
}

export function countSteps({ train }: AlgorithmInputs, { steps, epochs, tasksPerStep }: GrpoConfig): number {
  // With no tasks there is still one step, whose draw says what is missing.
  return steps ?? (epochs ? Math.ceil((epochs * train.length) / tasksPerStep) || 1 : DEFAULT_STEPS);
}

export async function runGrpo(ctx: AlgorithmContext, config: GrpoConfig, stages: Stages = {}): Promise<void> {
  const { policy } = ctx;
  const { groupSize, syncInterval, schedule } = config;
  const steps = countSteps(ctx, config);
  const loss = typeof config.loss === "function" ? config.loss : lossOf(config);
  const advise = createAdviser(ctx, schedule === "sync" && syncInterval === 1);
  const draw = (count: number) => stages.draw?.(count) ?? ctx.draw(count);
  const difficulty = config.taskChoice === "difficulty" ? await byDifficulty(ctx, draw) : null;
  const scheduler = new Scheduler(ctx, config, {
    draw: difficulty?.draw ?? draw,
    optionsFor(task) {
      const own = stages.launch?.(task);
      return { copies: groupSize, ...own, sampling: { ...samplingOf(config), ...own?.sampling } };
    },
  });

  while (ctx.step < steps) {
    const optimizer = optimizerAt(ctx, steps, config);
    const collected = await scheduler.collect();
    const step = await scheduler.whileLearning(async () => {
      const groups = (await stages.reward?.(collected)) ?? collected;
      const started = performance.now();
      const built = buildRows(groups, await advantagesOf(groups, ctx, config), ctx, config);
      const kept = config.adaptiveRounds > 1 ? keepBalanced(built.rollouts, groups, ctx, config) : built.rollouts;
      const batch = (await stages.rows?.({ rollouts: kept, loss }, groups)) ?? { rollouts: kept, loss };
      const rollouts = [...batch.rollouts, ...(await demonstrations(groups, ctx, config))];
      const updates = await update({ rollouts, loss: batch.loss }, optimizer, ctx, config);
      const updated = performance.now();
      if ((ctx.step + 1) % syncInterval === 0) await policy.publish();
      const times = { "time/update": (updated - started) / 1000, "time/publish": (performance.now() - updated) / 1000 };
      return { collected, groups, built, rollouts, updates, times };
    });
    const pool = await scheduler.endStep(ctx.step + 1 === steps);
    const played = [...collected, ...pool.discarded.filter(({ cause }) => cause === "resampled")];
    difficulty?.observe(played);

    const metrics = {
      ...batchMetrics(step, ctx, config),
      ...updateMetrics(step.updates, config),
      ...(await recordCalls(step, pool.discarded, ctx, config)),
      ...pool.metrics,
      ...passMetrics(played, ctx, config),
      ...stages.metrics?.(),
      ...step.times,
      "train/learningRate": optimizer.learningRate,
      "train/version": policy.version,
    };
    advise(metrics);
    await ctx.endStep(metrics);
  }
}

/** Takes a step's optimizer updates. Mini-batches are counted in rollouts, so more rows never mean more updates. */
async function update(batch: Batch, optimizer: OptimOptions, ctx: AlgorithmContext, config: GrpoConfig) {
  const { policy, random, step } = ctx;
  const rollouts = batch.rollouts.map(({ rows }) => rows).filter((rows) => rows.length > 0);
  const { miniBatchRollouts = Infinity, updateEpochs } = config;
  const miniBatches = Math.max(1, Math.floor(rollouts.length / miniBatchRollouts));
  const live = (rows: TrainingRow[][]) => rows.flat().filter((row) => hasGradient(row, config));
  await attachLogprobs(live(rollouts), policy, config, miniBatches * updateEpochs);

  const updates: Update[] = [];
  for (let epoch = 0; epoch < updateEpochs; epoch++) {
    const order = miniBatches > 1 ? shuffled(rollouts, random("mini-batches", step, epoch)) : rollouts;
    for (let index = 0; index < miniBatches; index++) {
      const dealt = order.filter((_, position) => position % miniBatches === index);
      const rows = live(dealt);
      if (rows.length === 0) continue;
      const loss = averaged(batch.loss, dealt, config);
      const result = await policy.forwardBackward(rows, loss, { entropy: config.entropyCoef > 0 });
      updates.push({ ...result, ...(await policy.optimStep(optimizer)) });
    }
  }
  return updates;
}

async function attachLogprobs(rows: TrainingRow[], policy: Policy, config: GrpoConfig, updates: number): Promise<void> {
  if (rows.length === 0) return;
  // With one update, the old log-probs are those handed to the loss, and need no pass of their own.
  const recomputes = config.oldLogProbs === "recompute" && updates > 1;
  const old = recomputes ? await policy.logprobs(rows, { weights: "learner" }) : [];
  const reference = config.klCoef > 0 ? await policy.logprobs(rows, { weights: "initial" }) : [];
  for (const [index, row] of rows.entries()) {
    row.oldLogprobs = config.oldLogProbs === "sampler" ? (row.samplerLogprobs ?? undefined) : old[index]?.logprobs;
    row.refLogprobs = reference[index]?.logprobs;
  }
}
