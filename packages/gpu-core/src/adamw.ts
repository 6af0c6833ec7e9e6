const [BETA1, BETA2, EPSILON] = [0.9, 0.999, 1e-8];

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

/**
 * θ ← θ − lr · (m̂ / (√v̂ + ε) + decay · θ), in place, where m̂ and v̂ are the running means corrected for their
 * start at zero. A gradient that is not finite changes nothing. The norm returned is the one before clipping.
 */
export function adamW(
  weights: Float32Array,
  gradient: Float32Array,
  state: AdamState,
  { learningRate, weightDecay, maxGradNorm }: AdamOptions,
): { gradNorm: number; applied: boolean } {
  let squares = 0;
  for (let i = 0; i < gradient.length; i++) squares += (gradient[i] as number) ** 2;
  const gradNorm = Math.sqrt(squares);
  if (!Number.isFinite(gradNorm)) return { gradNorm, applied: false };

  const clip = gradNorm > maxGradNorm ? maxGradNorm / gradNorm : 1;
  const { mean, square } = state;
  state.steps += 1;
  const [meanBias, squareBias] = [1 - BETA1 ** state.steps, 1 - BETA2 ** state.steps];
  for (let i = 0; i < weights.length; i++) {
    const g = clip * (gradient[i] as number);
    const m = BETA1 * (mean[i] as number) + (1 - BETA1) * g;
    const v = BETA2 * (square[i] as number) + (1 - BETA2) * g * g;
    const weight = weights[i] as number;
    weights[i] = weight - learningRate * (m / meanBias / (Math.sqrt(v / squareBias) + EPSILON) + weightDecay * weight);
    mean[i] = m;
    square[i] = v;
  }
  return { gradNorm, applied: true };
}
