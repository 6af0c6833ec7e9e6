// What a step says of itself: its batch, what became of each model call, and why a run is not learning.
import { AglError, type Logger, type Metrics } from "@agl/types";
import { mean, sum } from "@agl/utils";
import { isTied } from "./advantages.js";
import type { GrpoConfig } from "./config.js";
import { hasGradient } from "./loss.js";
import type { buildRows, FinishedGroup, RolloutRows } from "./rows.js";
import type { DiscardedGroup } from "./scheduler.js";

const DROPPED = "calls/dropped/";
const PATIENCE = 3;
/** In nats per token. Rounding gives about 1e-5, a 16-bit sampler about 1e-2, and an 8-bit one up to 0.07. */
const WIDE_SAMPLER_GAP = 0.1;

/** A step's groups and rows, each before and after the stage that may change them. */
interface StepRows {
  collected: FinishedGroup[];
  groups: FinishedGroup[];
  built: ReturnType<typeof buildRows>;
  rollouts: RolloutRows[];
}

export function batchMetrics({ groups, built, rollouts }: StepRows, config: GrpoConfig): Metrics {
  const rows = rollouts.flatMap((rollout) => rollout.rows);
  const turns = rows.flatMap((row) => row.turns);
  const tokens = sum(rows.map(({ mask }) => sum(mask)));
  const laterTurns = turns.length - rollouts.length;
  return {
    "train/groups": groups.length,
    "train/tiedGroups": groups.filter(({ results }) => isTied(results, config)).length,
    "train/rows": rows.length,
    "train/tokens": tokens,
    "train/truncated": turns.filter(({ call }) => call?.sample?.finish === "length").length,
    "train/mergeBreaks": built.breaks,
    ...(laterTurns > 0 && { "train/mergeRate": (turns.length - rows.length) / laterTurns }),
    // The mean surprise of the sampled tokens estimates the entropy without a pass over the vocabulary.
    ...(tokens > 0 && { "train/entropy": -sum(rows.map((row) => sum(row.samplerLogprobs ?? []))) / tokens }),
  };
}

/** Counts each of the step's model calls once, so that captured = trained + dropped. */
export function callMetrics(
  { collected, built, rollouts }: StepRows,
  discarded: DiscardedGroup[],
  config: GrpoConfig,
): Metrics {
  const fates = new Map<string | undefined, string>(built.dropped);
  for (const row of rollouts.flatMap(({ rows }) => rows)) {
    const fate = hasGradient(row, config) ? "trained" : "noAdvantage";
    for (const { call } of row.turns) fates.set(call?.id, fate);
  }
  const callsOf = ({ results }: FinishedGroup) => results.flatMap(({ calls }) => calls);
  const all = [
    ...collected.flatMap(callsOf).map(({ id }) => fates.get(id) ?? "removed"),
    ...discarded.flatMap((group) => callsOf(group).map(() => group.cause)),
  ];
  const metrics: Metrics = { "calls/captured": all.length, "calls/trained": 0 };
  for (const fate of all.sort()) {
    const name = fate === "trained" ? "calls/trained" : DROPPED + fate;
    metrics[name] = (metrics[name] ?? 0) + 1;
  }
  return metrics;
}

/** One optimizer update, with the sums of what its loss reported. */
export type Update = { loss: number; metrics: Metrics; gradNorm: number; applied: boolean };

export function updateMetrics(updates: Update[], { loss, klCoef }: GrpoConfig): Metrics {
  const applied = updates.filter((update) => update.applied);
  const average = (key: "loss" | "gradNorm") => (applied.length > 0 ? mean(applied.map((update) => update[key])) : 0);
  const total = (name: string) => sum(updates.map(({ metrics }) => metrics[name] ?? 0));
  const perToken = (name: string) => total(name) / (total("tokens") || 1);
  const common = {
    "train/loss": average("loss"),
    "train/gradNorm": average("gradNorm"),
    "train/updates": applied.length,
    "train/skippedUpdates": updates.length - applied.length,
  };
  if (typeof loss === "function") {
    const names = updates.flatMap(({ metrics }) => Object.keys(metrics));
    return { ...common, ...Object.fromEntries(names.map((name) => [`loss/${name}`, total(name)])) };
  }
  return {
    ...common,
    "train/clipFraction": perToken("clipped"),
    "train/dualClipFraction": perToken("dualClipped"),
    "train/tisCappedFraction": perToken("tisCapped"),
    "train/samplerGap": perToken("samplerGap"),
    ...(klCoef > 0 && { "train/kl": perToken("kl") }),
  };
}

/** Watches each step's metrics for the ways that a run fails to learn in silence, and says so in plain words. */
export function createAdviser(log: Logger, onPolicy: boolean): (metrics: Metrics) => void {
  let [emptySteps, tiedSteps] = [0, 0];
  const said = new Set<string>();
  const warnOnce = (message: string) => {
    if (!said.has(message)) log.warn(message);
    said.add(message);
  };

  return (metrics) => {
    const empty = metrics["train/rows"] === 0;
    emptySteps = empty ? emptySteps + 1 : 0;
    // When rewards are missing, the rest may tie only because they are the ones that went well.
    const allTied = !empty && metrics["calls/trained"] === 0 && !metrics["calls/dropped/missingReward"];
    tiedSteps = allTied ? tiedSteps + 1 : 0;
    const causes = Object.entries(metrics).flatMap(([name, calls]) =>
      name.startsWith(DROPPED) ? `${name.slice(DROPPED.length)} (${calls})` : [],
    );
    const dropped = `Calls dropped, by cause: ${causes.join(", ") || "none was made"}.`;
    if (emptySteps >= PATIENCE) {
      const remedy = "Run `agl dev` to see what the agent sends and returns.";
      throw new AglError("AGL_NO_SIGNAL", `${PATIENCE} steps in a row had nothing to train on. ${dropped} ${remedy}`);
    }
    if (empty) log.warn(`This step had nothing to train on. ${dropped}`);
    if (tiedSteps >= PATIENCE) {
      warnOnce(
        `For ${PATIENCE} steps, all rollouts of each task have scored the same, which teaches nothing. If the reward is ` +
          "high, the tasks are mastered. If it is low, add easier tasks, an example in the prompt or partial credit.",
      );
    }
    if (metrics["train/skippedUpdates"]) {
      warnOnce("An update was skipped as its gradient was not finite. Check the rewards, or lower `learningRate`.");
    }
    if (onPolicy && (metrics["train/samplerGap"] ?? 0) > WIDE_SAMPLER_GAP) {
      warnOnce("The sampler and the learner disagree on log-probs (`train/samplerGap`): their weights may differ.");
    }
  };
}
