import { AglError } from "@agl/types";
import { hint } from "../display/hints.js";
import { type JobFlags, withJob } from "../job.js";
import type { Session } from "../session.js";

export async function dev(argument: string | undefined, flags: JobFlags & { limit: number }, session: Session) {
  await withJob(argument, flags, session, async ({ trainer, config, file, options }) => {
    const { runId, problem } = await trainer.dev(config.agent, { ...options, limit: flags.limit });
    if (problem) throw new AglError("AGL_AGENT_NOT_WIRED", problem);
    const next = hint(config.policy ? "train" : "eval", file);
    session.report({ runId }, `\nThe agent is wired up. Next: ${next}`);
  });
}
