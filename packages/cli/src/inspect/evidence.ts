import type { MetricsLine, RunReader, StoredResult } from "@agl/core/internal";
import { mean, sum } from "@agl/internal";

const RECENT_ROLLOUTS = 512;

/** What a diagnosis is drawn from. */
export interface Evidence {
  /** The lines of training steps, with their first and last thirds. */
  steps: MetricsLine[];
  early: MetricsLine[];
  late: MetricsLine[];
  /** The groups of the late steps, if the store still has them. */
  groups: StoredResult[][];
  /** The last validation after training began, against the one before it. */
  validation: {
    before: number;
    after: number;
    gain: number;
    low: number;
    high: number;
    tasks: number;
    drift?: number;
  } | null;
  trainsWeights: boolean;
}

export async function gatherEvidence(run: RunReader): Promise<Evidence> {
  const lines = await run.metrics();
  const steps = lines.filter(({ step }) => step > 0);
  const third = Math.ceil(steps.length / 3);
  const [early, late] = [steps.slice(0, third), steps.slice(steps.length - third)];
  const groups = await run.groupsAfter((late[0]?.step ?? 1) - 1, RECENT_ROLLOUTS);
  return {
    steps,
    early,
    late,
    groups: await Promise.all(groups.map((group) => run.read(group))),
    validation: validationOf(lines.findLast((line) => "val/gain" in line)),
    trainsWeights: run.record.policy !== null,
  };
}

function validationOf(line: MetricsLine | undefined): Evidence["validation"] {
  if (!line) return null;
  const value = (name: string) => line[`val/${name}`] ?? 0;
  const [after, gain, low, high] = [value("reward"), value("gain"), value("gainLow"), value("gainHigh")];
  return { before: after - gain, after, gain, low, high, tasks: value("rollouts"), drift: line["val/drift"] };
}

export const valuesOf = (lines: MetricsLine[], name: string) => lines.flatMap((line) => line[name] ?? []);
export const total = (lines: MetricsLine[], name: string) => sum(valuesOf(lines, name));
/** NaN, which passes no threshold, when the lines lack these metrics. */
export const share = (lines: MetricsLine[], part: string, whole: string) => total(lines, part) / total(lines, whole);
export const rewardOf = (lines: MetricsLine[]) => mean(valuesOf(lines, "train/reward"));
export const tiedShare = (lines: MetricsLine[]) => share(lines, "train/tiedGroups", "train/groups");

/** How far the training reward rose between two stretches, in standard errors. A task's rollouts count as one draw. */
export function riseBetween(first: MetricsLine[], second: MetricsLine[]): number {
  const variance = (lines: MetricsLine[]) =>
    mean(valuesOf(lines, "train/rewardStd").map((std) => std ** 2)) /
    (total(lines, "train/groups") || total(lines, "train/rollouts"));
  return (rewardOf(second) - rewardOf(first)) / Math.sqrt(variance(first) + variance(second));
}
