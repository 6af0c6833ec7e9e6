import { type Algorithm, type AlgorithmContext, definePlugin, type Mode } from "@agl/types";
import { z } from "zod";
import { json } from "./format.js";
import { report, spanVerbositySchema } from "./report.js";

const optionsSchema = z.strictObject({
  epochs: z.int().min(1).default(1).describe("Passes over the tasks."),
  maxQueueLength: z.int().min(0).default(4).describe("No task is queued while more rollouts than this wait."),
  pollingIntervalSeconds: z.number().positive().max(3600).default(5).describe("The longest wait on a full queue."),
  spanVerbosity: spanVerbositySchema.default("keys").describe("How much of each span's attributes is logged."),
});
export type BaselineOptions = z.input<typeof optionsSchema>;
type Config = z.output<typeof optionsSchema>;

/** Runs the agent on every task and logs what happened. It learns nothing, and needs no model. */
export function baseline(options: BaselineOptions = {}): Algorithm {
  return definePlugin("baseline", optionsSchema, options, (config) => ({
    learns: false,
    run: (ctx: AlgorithmContext) => run(ctx, config),
  }));
}

async function run(ctx: AlgorithmContext, config: Config): Promise<void> {
  const { train, val, log } = ctx;
  if (train.length + val.length === 0) return log.error("There are no tasks to run. Set `train`, `val` or both.");
  log.info(`Initial resources set: ${json(ctx.resources)}`);

  const samples = [...train, ...val];
  /** A report that fails stays here, so that the next wait throws its error. */
  const unreported = new Set<Promise<void>>();
  let finished = 0;

  async function launch(sample: unknown, mode: Mode): Promise<void> {
    const group = ctx.launch(sample, { mode, copies: 1 });
    await group.enqueued;
    log.info(`Enqueued rollout ${group.rolloutIds[0]} in ${mode} mode with sample: ${json(sample)}`);
    const reported: Promise<void> = group.results.then(async (results) => {
      // Gathered first and logged at once, so that the lines of two rollouts never interleave.
      const lines = await Promise.all(results.map((result) => report(ctx, result, config.spanVerbosity)));
      for (const line of lines.flat()) log.info(line);
      log.info(`Finished ${++finished} rollouts.`);
      unreported.delete(reported);
    });
    reported.catch(() => {});
    unreported.add(reported);
  }

  for (let epoch = 1; epoch <= config.epochs; epoch++) {
    log.info(`Proceeding epoch ${epoch}/${config.epochs}.`);
    for (const [index, sample] of samples.entries()) {
      log.info(`Processing index ${index}. ${train.length} train indices and ${val.length} val indices in total.`);
      while ((await countWaiting(ctx)) > config.maxQueueLength) await anyOf(unreported, config.pollingIntervalSeconds);
      await launch(sample, index < train.length ? "train" : "val");
    }
    log.info(`Waiting for ${samples.length} harvest tasks to complete...`);
    await Promise.all(unreported);
  }
}

async function countWaiting({ store, runId, signal }: AlgorithmContext): Promise<number> {
  signal.throwIfAborted();
  return (await store.listRollouts({ runId, statuses: ["queuing", "requeuing"], limit: 0 })).total;
}

async function anyOf(promises: Iterable<Promise<void>>, limitSeconds: number): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const limit = new Promise((resolve) => {
    timer = setTimeout(resolve, limitSeconds * 1000);
  });
  await Promise.race([limit, ...promises]).finally(() => clearTimeout(timer));
}
