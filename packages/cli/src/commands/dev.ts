import { AglError, type RolloutResult } from "@agl/types";
import { hint } from "../display/hints.js";
import { describeRollout, warningsAbout } from "../display/rollout.js";
import { type JobFlags, withJob } from "../job.js";
import type { Session } from "../session.js";

interface Flags extends JobFlags {
  limit: number;
  spans?: boolean;
}

export async function dev(argument: string | undefined, flags: Flags, session: Session): Promise<void> {
  await withJob(argument, flags, session, async ({ trainer, config, file, options }) => {
    const results: RolloutResult[] = [];
    const { runId, problem } = await trainer.dev(config.agent, {
      ...options,
      limit: flags.limit,
      quiet: !flags.spans,
      onResult(result) {
        results.push(result);
        if (!flags.spans) session.log.info("\n%s", describeRollout(result, session.verbose));
      },
    });
    if (problem) throw new AglError("AGL_AGENT_NOT_WIRED", problem);

    const warnings = warningsAbout(results, hint("dev", file, "--limit", String(Math.max(16, 2 * flags.limit))));
    const next = hint(config.policy ? "train" : "eval", file);
    const verdict =
      warnings.length > 0
        ? ["The agent runs, but the model has not shown that it can do the task.", ...warnings, `Then: ${next}`]
        : [`The agent is wired up. Next: ${next}`];
    session.report({ runId, warnings }, `\n${verdict.join("\n\n")}`);
  });
}
