import { readRun } from "@agl/runs";
import { describeScore } from "../display/summary.js";
import { type JobFlags, withJob } from "../job.js";
import { isRun, runIn } from "../origin.js";
import type { Session } from "../session.js";

interface Flags extends JobFlags {
  run?: string;
  split: "val" | "test";
  limit?: number;
  resume?: boolean;
}

export async function evaluate(argument: string | undefined, flags: Flags, session: Session): Promise<void> {
  const { run, split, limit, out, resume } = flags;
  const earlier = run === undefined ? await runIn(resume ? out : undefined) : { dir: run, record: await readRun(run) };
  await withJob(argument, { ...flags, earlier }, session, async ({ trainer, config, options }) => {
    const score = await trainer.evaluate(config.agent, { ...options, run, split, limit, resume }).catch((error) => {
      if (session.signal.aborted && out !== undefined && isRun(out)) {
        session.terminal.print("Stopped. To score only the tasks that are left, give the same command with --resume.");
      }
      throw error;
    });
    const { mean, interval, count, missing, step, metrics } = score;
    const usage = {
      promptTokens: metrics[`${split}/promptTokens`] ?? 0,
      completionTokens: metrics[`${split}/completionTokens`] ?? 0,
    };
    const untrained = config.policy?.options?.from ? "the starting weights" : "the base model";
    const subject = run === undefined ? (config.llm?.model ?? untrained) : `step ${step} of ${run}`;
    session.report({ mean, interval, count, missing, step, usage, metrics }, describeScore(score, split, subject));
  });
}
