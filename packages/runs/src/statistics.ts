import { mean, sum } from "@agl/utils";

const Z = 1.959964;
/** Sums closer than this differ only by the order of addition. */
export const ROUNDING = 1e-9;

/** A 95% confidence interval for the mean: Wilson's when every value is 0 or 1, else Student's. */
export function confidenceInterval(values: readonly number[]): [number, number] {
  const isBinary = values.every((value) => value === 0 || value === 1);
  if (isBinary) return wilson(mean(values), values.length);
  const [low, high] = studentInterval(values);
  return areShares(values) ? [Math.max(0, low), Math.min(1, high)] : [low, high];
}

/** Values that all lie between 0 and 1 are taken for shares, whose mean cannot lie outside. */
const areShares = (values: readonly number[]) => values.every((value) => value >= 0 && value <= 1);

/** mean ± t·s/√n, which has no width for a single value. */
export function studentInterval(values: readonly number[]): [number, number] {
  const [n, centre] = [values.length, mean(values)];
  const radius = n > 1 ? (student(n - 1) * standardDeviation(values)) / Math.sqrt(n) : 0;
  return [centre - radius, centre + radius];
}

export function standardDeviation(values: readonly number[]): number {
  const centre = mean(values);
  return Math.sqrt(sum(values.map((value) => (value - centre) ** 2)) / Math.max(1, values.length - 1));
}

/** (p + z²/2n ± z·√(p(1 − p)/n + z²/4n²)) / (1 + z²/n), which unlike p ± z·σ has width at p = 0 and p = 1. */
export function wilson(p: number, n: number): [number, number] {
  const bound = (sign: number) =>
    (p + Z ** 2 / (2 * n) + sign * Z * Math.sqrt((p * (1 - p)) / n + Z ** 2 / (4 * n ** 2))) / (1 + Z ** 2 / n);
  return [p === 0 ? 0 : bound(-1), p === 1 ? 1 : bound(1)];
}

/**
 * The chance that one of k samples passes, estimated without bias from n ≥ k samples of which c passed:
 * 1 − C(n − c, k) / C(n, k) = 1 − Π (1 − k/i) for i from n − c + 1 to n.
 */
export function passAtK(n: number, c: number, k: number): number {
  let allFail = 1;
  for (let i = n - c + 1; i <= n; i++) allFail *= Math.max(0, 1 - k / i);
  return 1 - allFail;
}

/**
 * The low end of a gain's interval over `pairs` tasks, when that gain was picked as the best of several. One of many
 * is high by luck, so each is given an equal share of the 5% (Bonferroni).
 */
export function lowEndOfBest(gain: number, low: number, pairs: number, candidates: number): number {
  return gain - ((gain - low) * student(pairs - 1, 0.05 / candidates)) / student(pairs - 1);
}

/** A task's value under one seed: the mean of its samples, of which the share `missing` had none. */
export interface Mark {
  value: number | null;
  missing?: number;
}
/** One task on both sides of a comparison, with a value for each seed. */
interface Paired<Value> {
  was: Value[];
  is: Value[];
}
interface Luck {
  alpha?: number;
  /** For each side, the number of scorings among which this one was picked as the best. */
  picks?: [number, number];
  /** Whether a side with one seed varies with its seed as the other side does. */
  seeded?: boolean;
}

/**
 * The means over the tasks that have a value on both sides, and the interval of their difference. Those tasks may be
 * the lucky ones, as when wrong replies make the agent throw, so the interval also covers whatever the missing values
 * could have been, from the worst seen to the best (Manski's bounds).
 */
export function pairedDifference(all: Paired<Mark>[], luck: Luck = {}) {
  const known = (marks: Mark[]) => marks.flatMap(({ value }) => value ?? []);
  const tasks = all.filter(({ was, is }) => known([...was, ...is]).length > 0);
  const values = tasks.flatMap(({ was, is }) => known([...was, ...is]));
  const worst = values.reduce((a, b) => Math.min(a, b), Infinity);
  const best = values.reduce((a, b) => Math.max(a, b), -Infinity);
  const [range, reach] = areShares(values) ? [1, 1] : [best - worst, Infinity];

  // A seed without a value takes that of its side's other seeds.
  const asSeen = (marks: Mark[]) => marks.map(({ value }) => value ?? mean(known(marks)));
  const seen = tasks
    .filter(({ was, is }) => known(was).length > 0 && known(is).length > 0)
    .map(({ was, is }) => ({ was: asSeen(was), is: asSeen(is) }));
  const result = {
    before: mean(seen.map(({ was }) => mean(was))),
    after: mean(seen.map(({ is }) => mean(is))),
    gain: mean(seen.map(gainOf)),
    paired: seen.length,
    changed: seen.filter((task) => Math.abs(gainOf(task)) > ROUNDING).length,
    range,
  };
  // One task shows no spread.
  if (seen.length < 2) return { ...result, interval: null };

  const filled = (marks: Mark[], fill: number) =>
    marks.map(({ value, missing = 0 }) => (value === null ? fill : value + missing * (fill - value)));
  const bound = (forWas: number, forIs: number) =>
    tasks.map(({ was, is }) => ({ was: filled(was, forWas), is: filled(is, forIs) }));
  const hasGaps = tasks.some(({ was, is }) => [...was, ...is].some(({ value, missing }) => value === null || missing));
  const cases = hasGaps ? [seen, bound(best, worst), bound(worst, best)] : [seen];
  const ends = cases.flatMap((each) => gainInterval(each, luck));
  const interval: [number, number] = [Math.max(-reach, Math.min(...ends)), Math.min(reach, Math.max(...ends))];
  return { ...result, interval };
}

const gainOf = ({ was, is }: Paired<number>) => mean(is) - mean(was);

/**
 * gain ± t·√(s²/n for the tasks' gains + s²/n for each side's seeds), with Welch's degrees of freedom,
 * (Σv)² / Σ(v²/(n − 1)). With one seed a side, that is the paired t interval.
 */
function gainInterval(tasks: Paired<number>[], { alpha = 0.05, picks = [1, 1], seeded }: Luck): [number, number] {
  const gains = tasks.map(gainOf);
  const sides = (["was", "is"] as const).map((side) =>
    (tasks[0]?.[side] ?? []).map((_, seed) => mean(tasks.map((task) => task[side][seed] ?? 0))),
  );
  const several = sides.filter((seeds) => seeds.length > 1);
  const borrows = seeded && several.length === 1;
  const n = gains.length;
  const terms = [gains, ...several].map((values) => ({
    // Scaled by √n, so that each term is in the units of one task.
    spread: standardDeviation(values) * Math.sqrt(n / values.length + (borrows && values !== gains ? n : 0)),
    degrees: values.length - 1,
  }));
  const spread = Math.hypot(...terms.map((term) => term.spread));
  const welch = 1 / sum(terms.map((term) => (term.spread / spread) ** 4 / term.degrees));
  // A borrowed variance that is low by chance would also raise Welch's figure, so it keeps its own.
  const degrees =
    spread === 0 ? 1 : borrows ? Math.min(...terms.map((term) => term.degrees)) : Math.floor(welch + ROUNDING);
  const t = student(degrees, alpha);

  // The best of more scorings is higher by luck, as in `lowEndOfBest`. Each seed has that luck, so it does not average out.
  const seeds = Math.max(...sides.map(({ length }) => length));
  const radius = (odds: number) =>
    ((t + (odds > 1 ? Math.sqrt(seeds) * (student(degrees, alpha / odds) - t) : 0)) * spread) / Math.sqrt(n);
  return [mean(gains) - radius(picks[1] / picks[0]), mean(gains) + radius(picks[0] / picks[1])];
}

/**
 * The t that Student's |T| exceeds with probability α, by bisection. With t = √ν·tan θ, the chance of |T| < t is in
 * proportion to I(ν − 1) = ∫₀^θ cos^(ν − 1), where I(n) = (cosⁿ⁻¹θ·sin θ + (n − 1)·I(n − 2)) / n.
 */
function student(degrees: number, α = 0.05): number {
  const ν = Math.min(degrees, 1000); // Beyond this, t changes by about 0.1%.
  function area(θ: number): number {
    let integral = ν % 2 ? θ : Math.sin(θ);
    for (let n = ν % 2 ? 2 : 3; n < ν; n += 2)
      integral = (Math.cos(θ) ** (n - 1) * Math.sin(θ) + (n - 1) * integral) / n;
    return integral;
  }
  const wanted = (1 - α) * area(Math.PI / 2);
  let θ = 0;
  for (let step = Math.PI / 4; step > 1e-12; step /= 2) if (area(θ + step) < wanted) θ += step;
  return Math.sqrt(ν) * Math.tan(θ);
}
