import { mean, sum } from "@agl/internal";

const Z = 1.959964;

/** A 95% confidence interval for the mean: Wilson's when every value is 0 or 1, else Student's. */
export function confidenceInterval(values: readonly number[]): [number, number] {
  const isBinary = values.every((value) => value === 0 || value === 1);
  if (isBinary) return wilson(mean(values), values.length);
  const [low, high] = studentInterval(values);
  return areShares(values) ? [Math.max(0, low), Math.min(1, high)] : [low, high];
}

/** The same for the mean of `gains`, which are the differences between pairs of the `values`. */
export function gainInterval(gains: readonly number[], values: readonly number[]): [number, number] {
  const [low, high] = studentInterval(gains);
  return areShares(values) ? [Math.max(-1, low), Math.min(1, high)] : [low, high];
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

/** The 97.5% point of Student's t: tabulated to 5 degrees of freedom, then a series in 1/ν good to 0.02. */
function student(degrees: number): number {
  return [12.706, 4.303, 3.182, 2.776, 2.571][degrees - 1] ?? Z + 2.3723 / degrees + 2.8225 / degrees ** 2;
}
