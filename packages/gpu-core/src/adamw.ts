import { sumOfSquares } from "./tensor.js";

export const [BETA1, BETA2, EPSILON] = [0.9, 0.999, 1e-8];

export interface AdamState {
  /** Updates applied so far. */
  steps: number;
  /** Running means of the gradient and of its square. */
  readonly mean: Float32Array;
  readonly square: Float32Array;
}

export interface AdamOptions {
  learningRate: number;
  weightDecay: number;
  /** A longer gradient is scaled down to this length. */
  maxGradNorm: number;
}

export function adamState(size: number): AdamState {
  return { steps: 0, mean: new Float32Array(size), square: new Float32Array(size) };
}

/** The numbers that one update applies to every weight. */
export type AdamStep = Record<"learningRate" | "weightDecay" | "clip" | "meanBias" | "squareBias", number>;

/** `steps` counts this update. */
export function adamStep(steps: number, gradNorm: number, options: AdamOptions): AdamStep {
  const { learningRate, weightDecay, maxGradNorm } = options;
  const clip = gradNorm > maxGradNorm ? maxGradNorm / gradNorm : 1;
  return { learningRate, weightDecay, clip, meanBias: 1 - BETA1 ** steps, squareBias: 1 - BETA2 ** steps };
}

/**
 * θ ← θ − lr · (m̂ / (√v̂ + ε) + decay · θ), in place, where m̂ and v̂ are the running means corrected for their
 * start at zero.
 */
export function applyAdam(
  weights: Float32Array,
  gradient: Float32Array,
  { mean, square }: Omit<AdamState, "steps">,
  { learningRate, weightDecay, clip, meanBias, squareBias }: AdamStep,
): void {
  for (let i = 0; i < weights.length; i++) {
    const g = clip * (gradient[i] as number);
    const m = BETA1 * (mean[i] as number) + (1 - BETA1) * g;
    const v = BETA2 * (square[i] as number) + (1 - BETA2) * g * g;
    const weight = weights[i] as number;
    weights[i] = weight - learningRate * (m / meanBias / (Math.sqrt(v / squareBias) + EPSILON) + weightDecay * weight);
    mean[i] = m;
    square[i] = v;
  }
}

/** One update. A gradient that is not finite changes nothing. The norm returned is the one before clipping. */
export function adamW(
  weights: Float32Array,
  gradient: Float32Array,
  state: AdamState,
  options: AdamOptions,
): { gradNorm: number; applied: boolean } {
  const gradNorm = Math.sqrt(sumOfSquares(gradient));
  const applied = Number.isFinite(gradNorm);
  if (applied) applyAdam(weights, gradient, state, adamStep(++state.steps, gradNorm, options));
  return { gradNorm, applied };
}
