import { relative } from "node:path";
import type { Score } from "@agl/core";
import { readRun } from "@agl/runs";
import { runOf } from "@agl/runs/internal";
import { counted, decimal } from "../display/format.js";
import { hint } from "../display/hints.js";
import { type JobFlags, withJob } from "../job.js";
import { isRun, runIn } from "../origin.js";
import type { Session } from "../session.js";

interface Flags extends JobFlags {
  run?: string;
  split: "val" | "test";
  limit?: number;
  samples?: number;
  resume?: boolean;
}

export async function evaluate(argument: string | undefined, flags: Flags, session: Session): Promise<void> {
  const { run, split, limit, samples, out, resume } = flags;
  const dir = run && (runOf(run) === run ? run : relative(".", runOf(run)) || ".");
  const earlier = dir === undefined ? await runIn(resume ? out : undefined) : { dir, record: await readRun(dir) };
  await withJob(argument, { ...flags, earlier }, session, async ({ trainer, config, options }) => {
    const score = await trainer
      .evaluate(config.agent, { ...options, run, split, limit, samples, resume })
      .catch((error) => {
        if (session.signal.aborted && out !== undefined && isRun(out)) {
          session.terminal.print(
            "Stopped. To score only the tasks that are left, give the same command with --resume.",
          );
        }
        throw error;
      });
    const { mean, interval, count, missing, step, metrics } = score;
    const usage = {
      promptTokens: metrics[`${split}/promptTokens`] ?? 0,
      completionTokens: metrics[`${split}/completionTokens`] ?? 0,
    };
    const untrained = config.policy?.options?.from ? "the starting weights" : "the base model";
    const subject = run === undefined ? (config.llm?.model ?? untrained) : `step ${step} of ${dir}`;
    const next = out === undefined ? [] : [`To compare it with another: ${hint("compare", "OTHER", out)}`];
    const text = [...describe(score, split, subject), ...next].join("\n");
    session.report({ mean, interval, count, missing, step, usage, metrics }, text);
  });
}

function describe({ mean, interval, count, missing, metrics }: Score, split: Flags["split"], subject: string) {
  const total = (name: string) => metrics[`${split}/${name}`] ?? 0;
  const gaps = missing > 0 ? `, ${missing} with no reward` : "";
  const reward = Number.isNaN(mean)
    ? "none  (no task got a reward)"
    : `${decimal(mean)}  (95% interval ${interval.map(decimal).join(" to ")}${gaps})`;
  const others = ["pass@", "reward/", "agent/"].flatMap((kind) =>
    Object.entries(metrics)
      .filter(([name]) => name.startsWith(`${split}/${kind}`))
      .map(([name, value]) => [name.slice(`${split}/`.length).replace(/^reward\//, ""), decimal(value)] as const),
  );
  const tokens = `${counted(total("promptTokens"), "token")} in, ${total("completionTokens").toLocaleString("en")} out`;
  const rows = [["reward", reward], ...others, ["usage", `${counted(total("calls"), "call")}, ${tokens}`]] as const;
  const width = Math.max(8, ...rows.map(([name]) => name.length));
  const tasks = counted(count, split === "val" ? "validation task" : "test task");
  const samples = total("rollouts") / count;
  return [
    `Score of ${subject} on ${tasks}${samples > 1 ? `, with ${samples} samples of each` : ""}`,
    ...rows.map(([name, text]) => `  ${name.padEnd(width)} ${text}`),
  ];
}
