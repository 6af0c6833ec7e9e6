import { lastPhase, type MetricsLine, type RunProgress, type RunReader, type StoredResult, whyFailed } from "@agl/runs";
import { lowEndOfBest } from "@agl/runs/internal";
import { isFinished } from "@agl/types";
import { mean, sum } from "@agl/utils";
import { decimal } from "../display/format.js";

const RECENT_ROLLOUTS = 512;
const LOOKS_LIKE_A_CALL = /<\/?tool_call|<\|python_tag\|>|"(name|arguments|parameters)"\s*:/;

/** What a diagnosis is drawn from. */
export interface Evidence extends Validations {
  progress: RunProgress;
  /** The lines of training steps, with their first and last thirds. */
  steps: MetricsLine[];
  early: MetricsLine[];
  late: MetricsLine[];
  /** The lines with a validation, from step 0. */
  validated: MetricsLine[];
  /** The groups of the late steps, if the store still has them. */
  groups: Digest[][];
  trainsWeights: boolean;
}

/** Of a run with several phases, only the last is looked at, or an earlier one's gain would hide its faults. */
export async function gatherEvidence(run: RunReader, all: MetricsLine[], progress: RunProgress): Promise<Evidence> {
  const { lines } = lastPhase(run.record, all);
  const start = run.record.phases?.findLast(({ start }) => start !== null)?.start ?? 0;
  const steps = lines.filter(({ step }) => step > start);
  const { early, late } = thirdsOf(steps);
  const groups: Digest[][] = [];
  for (const group of await run.groupsAfter((late[0]?.step ?? 1) - 1, RECENT_ROLLOUTS)) {
    // Rollouts that are under way have no reward, and would look like a tie.
    if (steps.length === 0 || !group.every(isFinished)) continue;
    const digests: Digest[] = [];
    // A long episode is megabytes of calls, so only one is in memory at a time.
    for (const rollout of group) digests.push(...(await run.read([rollout])).map(digestOf));
    groups.push(digests);
  }
  const validated = lines.filter((line) => "val/rollouts" in line);
  const trainsWeights = run.record.policy !== null;
  return { progress, steps, early, late, validated, groups, ...validationsOf(lines), trainsWeights };
}

export function thirdsOf(steps: MetricsLine[]): Pick<Evidence, "early" | "late"> {
  const third = Math.ceil(steps.length / 3);
  return { early: steps.slice(0, third), late: steps.slice(steps.length - third) };
}

/** The little that a diagnosis keeps of a rollout. */
export type Digest = ReturnType<typeof digestOf>;

function digestOf(result: StoredResult) {
  const { reward, calls } = result;
  const answered = calls.filter(({ outcome }) => outcome === "ok");
  const offered = answered.filter(({ request }) => request?.tools?.length && request.toolChoice !== "none");
  const unparsed = offered.filter(({ reply }) => !reply?.tool_calls?.length).map(({ reply }) => reply?.content ?? "");
  const broken = unparsed.filter((text) => LOOKS_LIKE_A_CALL.test(text));
  const roles = (wanted: boolean) => [
    ...new Set(answered.filter(({ selected }) => selected === wanted).map(({ agent }) => agent ?? "(unnamed)")),
  ];
  return {
    reward,
    error: whyFailed(result),
    isCut: calls.some(({ selected, sample }) => selected && sample?.finish === "length"),
    tools: { offered: offered.length, parsed: offered.length - unparsed.length, broken: broken.length },
    brokenCall: broken[0] && JSON.stringify(broken[0].slice(0, 200)),
    trainedRoles: roles(true),
    otherRoles: roles(false),
  };
}

/** One validation against that of step 0, on the `paired` of its `tasks` that were scored both times. */
export type Change = Record<"step" | "before" | "after" | "gain" | "low" | "high" | "paired" | "tasks", number> & {
  drift?: number;
};

export interface Validations {
  /** The step that `agl serve` and `agl export` take, if the run was validated. */
  bestStep: number | undefined;
  /** Null for step 0, and when too few tasks pair up. */
  best: Change | null;
  last: Change | null;
}

/** Gains are over the first of the lines, which is step 0 or the start of a phase. */
export function validationsOf([first, ...rest]: MetricsLine[]): Validations {
  const later = rest.filter((line) => "val/rollouts" in line);
  // The first release did not log its choice, which was the latest of the highest means after step 0.
  const highest = later.toSorted((a, b) => Number(a["val/reward"]) - Number(b["val/reward"])).at(-1);
  const bestStep = later.at(-1)?.["val/bestStep"] ?? highest?.step;

  function changeAt(line: MetricsLine | undefined, candidates: number): Change | null {
    if (!first || !line || !Number.isFinite(line["val/gain"])) return null;
    // Nor did it leave missing rewards out of its gains.
    if (!("val/paired" in line) && (first["val/missing"] || line["val/missing"])) return null;
    const value = (name: string) => line[`val/${name}`] ?? 0;
    const [gain, tasks] = [value("gain"), line["val/tasks"] ?? value("rollouts")];
    const paired = line["val/paired"] ?? tasks;
    return {
      ...{ step: line.step, before: first["val/reward"] ?? 0, after: value("reward"), gain, paired, tasks },
      low: lowEndOfBest(gain, value("gainLow"), paired, candidates),
      high: value("gainHigh"),
      drift: line["val/drift"],
    };
  }
  // Where the run's best is in an earlier phase, this one is judged by its own.
  const best =
    first && bestStep !== undefined && bestStep < first.step ? highest : later.find(({ step }) => step === bestStep);
  return { bestStep, best: changeAt(best, later.length), last: changeAt(later.at(-1), 1) };
}

/** A test is logged with the run's last step, and scores the step that was then the best. */
export const testedStep = (lines: MetricsLine[], { step }: MetricsLine) =>
  lines.findLast((line) => line.step <= step && "val/bestStep" in line)?.["val/bestStep"] ?? step;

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

export function describeChange({ gain, low, high, paired, tasks }: Change): string {
  const pairs = paired < tasks ? `paired on the ${paired} of ${tasks} tasks scored both times` : "paired by task";
  return `${decimal(gain)} (95% interval ${decimal(low)} to ${decimal(high)}, ${pairs})`;
}
