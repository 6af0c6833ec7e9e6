import type { OptimOptions } from "@agl/types";
import { at, type Table } from "./table.js";

const BETA1 = 0.9;
const BETA2 = 0.999;
const EPSILON = 1e-8;

/** The weights, the gradient's first and second moments, and the number of updates so far. */
export interface Learner {
  weights: Table;
  m: Table;
  v: Table;
  updates: number;
}

/** w ← w − lr (m̂ / (√v̂ + ε) + decay · w), in place, after scaling the gradient down to `maxGradNorm`. */
export function adamw(
  learner: Learner,
  gradient: Table,
  { learningRate, weightDecay = 0, maxGradNorm = Infinity }: OptimOptions & { learningRate: number },
): { gradNorm: number; applied: boolean } {
  const gradNorm = Math.sqrt(gradient.reduce((total, g) => total + g * g, 0));
  if (!Number.isFinite(gradNorm)) return { gradNorm, applied: false };

  const scale = gradNorm > maxGradNorm ? maxGradNorm / gradNorm : 1;
  const { weights, m, v } = learner;
  learner.updates++;
  const [bias1, bias2] = [1 - BETA1 ** learner.updates, 1 - BETA2 ** learner.updates];
  for (let i = 0; i < weights.length; i++) {
    // Most pairs of bytes never occur, and stay at zero.
    if (gradient[i] === 0 && m[i] === 0 && v[i] === 0 && weights[i] === 0) continue;
    const g = scale * at(gradient, i);
    m[i] = BETA1 * at(m, i) + (1 - BETA1) * g;
    v[i] = BETA2 * at(v, i) + (1 - BETA2) * g * g;
    const direction = at(m, i) / bias1 / (Math.sqrt(at(v, i) / bias2) + EPSILON);
    weights[i] = at(weights, i) - learningRate * (direction + weightDecay * at(weights, i));
  }
  return { gradNorm, applied: true };
}
