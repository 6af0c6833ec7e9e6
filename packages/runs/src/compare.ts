// Whether one model is better than another, and where. Scores are paired by task, which cancels how hard each task is.
import { isObject, type Json, type Metrics } from "@agl/types";
import { mean } from "@agl/utils";
import { type Mark, pairedDifference, ROUNDING } from "./statistics.js";

/** The chance that equal models are called different, and the chance that any slice or metric of theirs is. */
const ALPHA = 0.05;
const DETAIL_ALPHA = 0.01;
/** A column slices the tasks unasked if it has at most so many values, with at least so many tasks to a value. */
const SLICES = { values: 8, tasks: 5 };

/** What a model made of one task, as the mean over its samples. */
export interface TaskScore {
  task: Json;
  /** Null when no sample has one. */
  reward: number | null;
  /** `missing` is the share of the samples that have no reward. */
  metrics?: Metrics;
  /** Whose scores add up to the reward. */
  scorers?: string[];
}

export interface Difference {
  /** The means over the `paired` tasks, which are those that both have a value for. */
  a: number;
  b: number;
  paired: number;
  /** How many of them differ. */
  changed: number;
  /** b − a */
  difference: number;
  /** Null with fewer than two tasks. */
  interval: [number, number] | null;
  verdict: "higher" | "lower" | "unclear";
}

export interface Pair<Score extends TaskScore = TaskScore> {
  task: Json;
  /** One for each seed. */
  a: Score[];
  b: Score[];
  was: number | null;
  is: number | null;
  change: "fixed" | "broken" | "same" | "unpaired";
}

export interface TaskComparison<Score extends TaskScore = TaskScore> extends Difference {
  /** The tasks that both were given, in the order of `a`. */
  pairs: Pair<Score>[];
  /** How many tasks the other was not given. */
  onlyA: number;
  onlyB: number;
}

export interface CompareOptions {
  /** "reward", or a name among the scores' `metrics`. */
  metric?: string;
  alpha?: number;
  /** For each side, the number of validations among which these scores were picked as the best. */
  picks?: [number, number];
  /** Whether both sides were trained from a seed, so that a lone run is as much a matter of luck as the other's. */
  seeded?: boolean;
}

/** Compares `b` with `a`, each of which has one list of scores for each of its seeds. */
export function compareTasks<Score extends TaskScore>(
  a: readonly (readonly Score[])[],
  b: readonly (readonly Score[])[],
  options: CompareOptions = {},
): TaskComparison<Score> {
  const [ofA, ofB] = [byTask(a), byTask(b)];
  const pairs = [...ofA].flatMap(([key, own]): Pair<Score> | [] => {
    const other = ofB.get(key);
    if (!other) return [];
    return { task: own[0]?.task ?? null, a: own, b: other, ...scorePair({ a: own, b: other }, options.metric) };
  });
  const onlyIn = (side: readonly (readonly Score[])[]) => Math.max(...side.map(({ length }) => length)) - pairs.length;
  return { ...differenceOf(pairs, options), pairs, onlyA: onlyIn(a), onlyB: onlyIn(b) };
}

/** The scores of each task that every seed was given. A task is known by its content, and a repeat by its turn. */
function byTask<Score extends TaskScore>(seeds: readonly (readonly Score[])[]): Map<string, Score[]> {
  const sorted = (_: string, value: unknown) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  const found = new Map<string, Score[]>();
  for (const scores of seeds) {
    const turns = new Map<string, number>();
    for (const score of scores) {
      const text = JSON.stringify(score.task, sorted);
      turns.set(text, (turns.get(text) ?? 0) + 1);
      const key = `${turns.get(text)} ${text}`;
      if (!found.get(key)?.push(score)) found.set(key, [score]);
    }
  }
  return new Map([...found].filter(([, scores]) => scores.length === seeds.length));
}

/** A reward that lacks a term which another of its task has is missing. */
function marksOf({ a, b }: Pick<Pair, "a" | "b">, metric = "reward") {
  const terms = [...a, ...b].flatMap(({ scorers = [] }) => scorers);
  function markOf({ reward, metrics, scorers = terms }: TaskScore): Mark {
    if (metric !== "reward") return { value: metrics?.[metric] ?? null };
    return { value: terms.every((name) => scorers.includes(name)) ? reward : null, missing: metrics?.missing };
  }
  return { was: a.map(markOf), is: b.map(markOf) };
}

function scorePair(pair: Pick<Pair, "a" | "b">, metric?: string): Pick<Pair, "was" | "is" | "change"> {
  function meanOf(marks: Mark[]): number | null {
    const values = marks.flatMap(({ value }) => value ?? []);
    return values.length > 0 ? mean(values) : null;
  }
  const marks = marksOf(pair, metric);
  const [was, is] = [meanOf(marks.was), meanOf(marks.is)];
  if (was === null || is === null) return { was, is, change: "unpaired" };
  return { was, is, change: Math.abs(is - was) <= ROUNDING ? "same" : is > was ? "fixed" : "broken" };
}

function differenceOf(pairs: Pair[], { metric, alpha = ALPHA, picks, seeded }: CompareOptions): Difference {
  const marks = pairs.map((pair) => marksOf(pair, metric));
  const {
    before,
    after,
    gain,
    paired,
    changed,
    range,
    interval: found,
  } = pairedDifference(marks, { alpha, picks, seeded });
  const result = { a: before, b: after, paired, changed, difference: gain };
  if (!found) return { ...result, interval: null, verdict: "unclear" };

  // Student's interval fails when few tasks changed, and has no width when none did. Even if all k went one way, coins
  // do that with a chance of 2¹⁻ᵏ. And n tasks can miss a kind of task whose share is 1 − α^(1/n).
  const isThin = 2 ** (1 - changed) > alpha;
  const unseen = range * (1 - alpha ** (1 / paired));
  const [low, high] = isThin ? [Math.min(found[0], -unseen), Math.max(found[1], unseen)] : found;
  return { ...result, interval: [low, high], verdict: low > 0 ? "higher" : high < 0 ? "lower" : "unclear" };
}

/** One model, or the seeds of one recipe. */
export interface Contender<Score extends TaskScore = TaskScore> {
  seeds: Score[][];
  /** The number of validations among which a seed's scores were picked as the best. Unset, 1. */
  picks?: number;
  /** Whether it stands for a recipe, of which another seed would have made another model. */
  seeded?: boolean;
}

export interface Comparison<Score extends TaskScore = TaskScore> extends TaskComparison<Score> {
  /** The tasks that share one value of a column. */
  slices: (Difference & { column: string; value: string })[];
  /** The scores' other metrics. */
  metrics: (Difference & { name: string })[];
}

/**
 * Compares each candidate with the baseline: in all, by slice and by metric. Among many comparisons one stands out by
 * luck, so they share the chance of a false call equally (Bonferroni).
 */
export function compareModels<Score extends TaskScore>(
  baseline: Contender<Score>,
  candidates: readonly Contender<Score>[],
  { metric = "reward", by }: { metric?: string; by?: readonly string[] } = {},
): Comparison<Score>[] {
  const columns = by ?? slicingColumns(baseline.seeds[0]?.map(({ task }) => task) ?? []);
  const ofBaseline = metricsOf(baseline);
  return candidates.map((candidate) => {
    const picks: [number, number] = [baseline.picks ?? 1, candidate.picks ?? 1];
    const options = { metric, picks, seeded: baseline.seeded && candidate.seeded };
    const whole = compareTasks(baseline.seeds, candidate.seeds, { ...options, alpha: ALPHA / candidates.length });

    const slices = columns.flatMap((column) => slicesOf(whole.pairs, column));
    const names = metricsOf(candidate).filter((name) => name !== metric && ofBaseline.includes(name));
    // What no task changed in cannot be called different, so it needs no share.
    const open = [
      ...slices.map(({ pairs }) => ({ pairs, metric })),
      ...names.map((metric) => ({ ...whole, metric })),
    ].filter(({ pairs, metric }) => pairs.some((pair) => ["fixed", "broken"].includes(scorePair(pair, metric).change)));
    const detail = { ...options, alpha: DETAIL_ALPHA / candidates.length / Math.max(1, open.length) };
    return {
      ...whole,
      slices: slices.map(({ pairs, ...slice }) => ({ ...slice, ...differenceOf(pairs, detail) })),
      metrics: names.map((name) => ({ name, ...differenceOf(whole.pairs, { ...detail, metric: name }) })),
    };
  });
}

function metricsOf({ seeds }: Contender): string[] {
  return ["reward", ...new Set(seeds.flat().flatMap(({ metrics = {} }) => Object.keys(metrics)))];
}

/** A task's value in a column, as text. A dotted name also reaches into an object. */
function cellOf(task: Json, column: string): string | undefined {
  const member = (value: unknown, key: string) => (isObject(value) && Object.hasOwn(value, key) ? value[key] : null);
  const value = member(task, column) ?? column.split(".").reduce<unknown>(member, task);
  return value === null ? undefined : typeof value === "string" ? value : JSON.stringify(value);
}

function slicesOf(pairs: Pair[], column: string) {
  const found = new Map<string, Pair[]>();
  for (const pair of pairs) {
    const value = cellOf(pair.task, column) ?? "(none)";
    if (!found.get(value)?.push(pair)) found.set(value, [pair]);
  }
  return [...found]
    .sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }))
    .map(([value, pairs]) => ({ column, value, pairs }));
}

/** The columns that sort the tasks into a few kinds, as `level` does and `question` does not. */
function slicingColumns(tasks: Json[]): string[] {
  const columns = new Set(tasks.flatMap((task) => (isObject(task) ? Object.keys(task) : [])));
  return [...columns].filter((column) => {
    const { size } = new Set(tasks.map((task) => cellOf(task, column)));
    return size > 1 && size <= Math.min(SLICES.values, tasks.length / SLICES.tasks);
  });
}
