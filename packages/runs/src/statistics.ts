import { mean, sum } from "@agl/utils";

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
