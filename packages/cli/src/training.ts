import { existsSync, readdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Config } from "@agl/core";
import { RunReader, readRun } from "@agl/runs";
import { AglError } from "@agl/types";
import { hint } from "./display/hints.js";
import { describeRun } from "./display/summary.js";
import { describeDiagnosis, diagnose } from "./inspect/diagnose.js";
import { type Job, type JobFlags, withJob } from "./job.js";
import { findConfig } from "./load-config.js";
import { isRun, runIn } from "./origin.js";
import type { Session } from "./session.js";

const RUNS = "runs";

export type TrainingFlags = JobFlags & { resume?: boolean };

/** Trains in a run folder, and returns what to report. `check` may refuse the config before anything starts. */
export async function runTraining(
  argument: string | undefined,
  flags: TrainingFlags,
  session: Session,
  check?: (config: Config, file: string) => void,
) {
  const { resume = false } = flags;
  const out = flags.out ?? (resume ? await latestRun(findConfig(argument)) : newRunName());
  const earlier = resume ? await runIn(out) : undefined;
  if (resume && !earlier) session.terminal.print(`There is no run in ${out} yet, so this starts one.`);
  const started = performance.now();

  async function fit({ trainer, config, store, file, options }: Job) {
    check?.(config, file);
    const summary = await trainer.fit(config.agent, { ...options, resume });
    const seconds = (performance.now() - started) / 1000;
    const diagnosis = await diagnose(await RunReader.open(out, store ?? null));
    const text = describeRun(summary, { out, file, seconds, diagnosis: describeDiagnosis(diagnosis) });
    return { result: { ...summary, ...diagnosis, dir: out, seconds }, text };
  }

  try {
    return await withJob(argument, { ...flags, out, earlier }, session, fit);
  } catch (error) {
    // A folder that this command named, for a run that never began, holds nothing but an empty store.
    const isLitter = flags.out === undefined && !isRun(out) && !AglError.is(error, "AGL_CONFLICT");
    if (isLitter) rmSync(out, { recursive: true, force: true });
    const next = isRun(out) ? `To continue from the last checkpoint: ${hint("train", "--out", out, "--resume")}` : "";
    if (session.signal.aborted) session.terminal.print(`Stopped. ${next}`.trim());
    else if (next && AglError.is(error, "AGL_STORAGE")) throw new AglError(error.code, `${error.message}\n${next}`);
    throw error;
  }
}

/** Named for the local time, so that the folders sort in order. */
function newRunName(): string {
  const name = new Date().toLocaleString("sv").replace(" ", "-").replaceAll(":", "");
  for (let copy = 1; ; copy++) {
    const dir = join(RUNS, copy === 1 ? name : `${name}-${copy}`);
    if (!existsSync(dir)) return dir;
  }
}

async function latestRun(config: string): Promise<string> {
  const dirs = existsSync(RUNS) ? readdirSync(RUNS).map((name) => join(RUNS, name)) : [];
  const runs = await Promise.all(dirs.filter(isRun).map(async (dir) => ({ dir, ...(await readRun(dir)) })));
  const own = runs.filter(
    ({ dir, origin, algorithm }) => algorithm && origin && resolve(dir, origin.config) === config,
  );
  const latest = own.toSorted((a, b) => a.createdAt.localeCompare(b.createdAt)).at(-1);
  if (latest) return latest.dir;
  throw new AglError("AGL_NOT_FOUND", `./${RUNS} holds no run of this config. Name the run to resume with --out DIR.`);
}
