// What a step says of itself: its batch, what became of each model call, and why a run is not learning.
import { type Training, trainingSpan } from "@agl/adapter-triplet";
import { AglError, type AlgorithmContext, type Metrics } from "@agl/types";
import { mean, sum } from "@agl/utils";
import { isTied } from "./advantages.js";
import type { GrpoConfig } from "./config.js";
import { hasGradient } from "./loss.js";
import type { buildRows, FinishedGroup, RolloutRows } from "./rows.js";
import type { DiscardedGroup } from "./scheduler.js";
import { passesOf } from "./sparse.js";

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

/** Over the groups that were played to their end, whether or not they trained. */
export function passMetrics(groups: FinishedGroup[], ctx: AlgorithmContext, config: GrpoConfig): Metrics {
  // Adaptive sampling goes on with just the tasks that look hard or easy, so only its first round is a fair sample.
  const firstRounds = groups.map(({ results }) => results.slice(0, config.groupSize));
  const passes = firstRounds.map((results) => passesOf(results, ctx)).filter(({ length }) => length > 0);
  if (passes.length === 0) return {};
  return {
    "train/passAt1": mean(passes.map(mean)),
    "train/passAtK": mean(passes.map((own) => Math.max(...own))),
    ...(config.adaptiveRounds > 1 && {
      "train/reward": mean(firstRounds.flat().flatMap(({ reward }) => reward ?? [])),
    }),
  };
}

export function batchMetrics(
  { groups, built, rollouts }: StepRows,
  ctx: AlgorithmContext,
  config: GrpoConfig,
): Metrics {
  // Equal rewards are no tie in a group of one, nor where a teacher or the turns still gave an advantage.
  const taught = new Set(
    rollouts.flatMap(({ result, rows }) => (rows.some((row) => row.advantages.some(Boolean)) ? [result] : [])),
  );
  const ties = groups
    .filter(({ results }) => results.length > 1 && isTied(results, config) && !results.some((one) => taught.has(one)))
    .map(({ results }) => passesOf(results, ctx));
  const rows = rollouts.flatMap((rollout) => rollout.rows);
  const sampled = rows.filter((row) => row.turns.length > 0);
  const turns = rows.flatMap((row) => row.turns);
  const tokens = (own: typeof rows) => sum(own.map(({ mask }) => sum(mask)));
  const laterTurns = turns.length - rollouts.filter(({ result }) => result).length;
  return {
    "train/groups": groups.length,
    "train/tiedGroups": ties.length,
    "train/tiedWrong": ties.filter((passes) => Math.max(...passes) === 0).length,
    "train/tiedRight": ties.filter((passes) => Math.max(...passes) === 1).length,
    ...(config.demonstration && { "train/demonstrations": rollouts.filter(({ result }) => !result).length }),
    "train/rows": rows.length,
    "train/tokens": tokens(rows),
    "train/truncated": turns.filter(({ call }) => call?.sample?.finish === "length").length,
    "train/mergeBreaks": built.breaks,
    ...(laterTurns > 0 && { "train/mergeRate": (turns.length - sampled.length) / laterTurns }),
    // The mean surprise of the sampled tokens estimates the entropy without a pass over the vocabulary.
    ...(sampled.length > 0 && {
      "train/entropy": -sum(sampled.map((row) => sum(row.samplerLogprobs ?? []))) / tokens(sampled),
    }),
  };
}

type Fate = Training["calls"][string];

/** Notes on each rollout what became of its calls, and counts each call once: captured = trained + dropped. */
export async function recordCalls(
  { collected, built, rollouts }: StepRows,
  discarded: DiscardedGroup[],
  ctx: AlgorithmContext,
  config: GrpoConfig,
): Promise<Metrics> {
  const fates = new Map<string | undefined, Fate>([...built.dropped].map(([id, dropped]) => [id, { dropped }]));
  for (const row of rollouts.flatMap(({ rows }) => rows)) {
    const trains = hasGradient(row, config);
    for (const { call, start, end } of row.turns) {
      fates.set(call?.id, trains ? { advantage: mean(row.advantages.slice(start, end)) } : { dropped: "noAdvantage" });
    }
  }
  const notes = [...collected.map((group) => ({ ...group, cause: "removed" })), ...discarded].flatMap(
    ({ results, cause }) =>
      results.map(({ rollout, calls }) => ({
        rollout,
        calls: calls.map(({ id }) => [id, fates.get(id) ?? { dropped: cause }] as const),
      })),
  );
  await Promise.all(
    notes.map(async ({ rollout: { attempt }, calls }) => {
      if (!attempt) return;
      await ctx.store
        .appendSpans([
          trainingSpan(attempt, { step: ctx.stepsBefore + ctx.step + 1, calls: Object.fromEntries(calls) }),
        ])
        .catch((error) => {
          // A group that waited in a pool may be older than `keepRollouts` by now.
          if (!AglError.is(error, "AGL_NOT_FOUND")) throw error;
        });
    }),
  );

  const names = notes.flatMap(({ calls }) =>
    calls.map(([, fate]) => ("dropped" in fate ? DROPPED + fate.dropped : "calls/trained")),
  );
  const metrics: Metrics = { "calls/captured": names.length, "calls/trained": 0 };
  for (const name of names.sort()) metrics[name] = (metrics[name] ?? 0) + 1;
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
export function createAdviser({ log, passReward }: AlgorithmContext, onPolicy: boolean): (metrics: Metrics) => void {
  let emptySteps = 0;
  /** Of the latest steps in a row that had rows and no gradient. */
  let tiedPassRates: number[] = [];
  const said = new Set<string>();
  const warnOnce = (message: string) => {
    if (!said.has(message)) log.warn(message);
    said.add(message);
  };

  return (metrics) => {
    const empty = metrics["train/rows"] === 0 && !metrics["calls/dropped/removed"];
    emptySteps = empty ? emptySteps + 1 : 0;
    const updates = (metrics["train/updates"] ?? 0) + (metrics["train/skippedUpdates"] ?? 0);
    // When rewards are missing, the rest may tie only because they are the ones that went well.
    const allTied = !empty && updates === 0 && !metrics["calls/dropped/missingReward"];
    tiedPassRates = allTied ? [...tiedPassRates, metrics["train/passAt1"] ?? 0] : [];
    const causes = Object.entries(metrics).flatMap(([name, calls]) =>
      name.startsWith(DROPPED) ? `${name.slice(DROPPED.length)} (${calls})` : [],
    );
    const dropped = `Calls dropped, by cause: ${causes.join(", ") || "none was made"}.`;
    if (emptySteps >= PATIENCE) {
      const remedy = "Run `agl dev` to see what the agent sends and returns.";
      throw new AglError("AGL_NO_SIGNAL", `${PATIENCE} steps in a row had nothing to train on. ${dropped} ${remedy}`);
    }
    if (empty) log.warn(`This step had nothing to train on. ${dropped}`);
    if (tiedPassRates.length === PATIENCE) {
      const problem = `For ${PATIENCE} steps, all rollouts of each task have scored the same, which teaches nothing.`;
      warnOnce(`${problem} ${remedyForTies(mean(tiedPassRates), passReward)}`);
    }
    if (metrics["train/skippedUpdates"]) {
      warnOnce("An update was skipped as its gradient was not finite. Check the rewards, or lower `learningRate`.");
    }
    if (onPolicy && (metrics["train/samplerGap"] ?? 0) > WIDE_SAMPLER_GAP) {
      warnOnce("The sampler and the learner disagree on log-probs (`train/samplerGap`): their weights may differ.");
    }
  };
}

function remedyForTies(passRate: number, passReward: number): string {
  if (passRate === 1) return "Every one passed: use harder tasks, or a finer reward such as `turnDiscount` gives.";
  if (passRate > 0)
    return "Some tasks always pass and the rest never do: raise `temperature`, or set `adaptiveRounds`.";
  const help =
    "Add easier tasks, an example in the prompt or partial credit, set `demonstration`, or start with sft().";
  return `None passed, which takes a reward of ${passReward}. ${help}`;
}
