// From the last layer's outputs to tokens: the sampler draws them, and the learner scores them.
import type { Tensor } from "@agl/gpu-core";
import { type Handle, rowOf } from "@agl/gpu-core/internal";
import { bitsOf, tokenSet } from "@agl/grammar";
import type { TokenSet } from "@agl/types";
import type { Model } from "../models/weights.js";
import { inPieces, takeMessages } from "./transformer.js";

/** Rows of logits that exist at once. */
const HEAD_ROWS = 128;

/** The next token's distribution after the node in `slot`. */
export interface Position {
  slot: number;
  /** Not 0: greedy samples report the log-probs of temperature 1. */
  temperature: number;
  allowed: TokenSet | null;
}

const headAt = ({ head }: Model, x: Handle, positions: Position[]) => ({
  ...head,
  x,
  rows: positions.map(({ slot }) => slot),
  inverseTemperatures: positions.map(({ temperature }) => 1 / temperature),
  allowed: positions.map(({ allowed }) => (allowed ? bitsOf(allowed) : undefined)),
});

/** Lends `use` the probabilities at each position. */
export async function predict<P extends Position>(
  model: Model,
  outputs: Handle,
  positions: P[],
  use: (position: P, probabilities: Float32Array) => void,
): Promise<void> {
  for (const piece of inPieces(positions, HEAD_ROWS)) {
    await model.device.predict(headAt(model, outputs, piece), (probabilities) => {
      for (const [i, position] of piece.entries()) use(position, rowOf(probabilities, i));
    });
  }
}

/**
 * Each target's scores, with their derivatives with respect to its node's output. Taking those now, and scaling
 * them once the loss is known, means that logits are neither kept nor computed twice.
 */
export async function score(
  model: Model,
  outputs: Handle,
  targets: (Position & { token: number })[],
  wanted: { entropy: boolean; derivatives: boolean },
  signal?: AbortSignal,
) {
  const scores = [];
  for (const piece of inPieces(targets, HEAD_ROWS)) {
    await takeMessages(signal);
    const tokens = piece.map(({ token }) => token);
    const result = await model.device.score({ ...headAt(model, outputs, piece), ...wanted, tokens });
    for (const i of piece.keys()) {
      const row = (tensor?: Tensor) => tensor && rowOf(tensor, i);
      scores.push({
        // Rounding can put a certain token just above zero.
        logprob: Math.min(0, result.logprobs.data[i] as number),
        entropy: result.entropy?.data[i] ?? 0,
        gradients: { dLogprobs: row(result.dLogprobs), dEntropy: row(result.dEntropy) },
      });
    }
  }
  return scores;
}

export interface Filters {
  temperature: number;
  topP: number;
  /** 0 turns it off. */
  topK: number;
}

export interface Choice {
  token: number;
  /** What top-p and top-k left. Those tokens share all the probability. */
  kept?: TokenSet;
  logprobOf(token: number): number;
  /** The likeliest tokens in order: at least `count`, or all that could have come. */
  ranked(count: number): number[];
}

/** Picks a token by its probability, given `draw` in [0, 1). At temperature 0 it is the likeliest. */
export function chooseToken(probabilities: Float32Array, { temperature, topP, topK }: Filters, draw: number): Choice {
  const logprobIn = (mass: number) => (token: number) => Math.log((probabilities[token] as number) / mass);
  if (temperature === 0 || (topP === 1 && topK === 0)) {
    const token = temperature === 0 ? likeliest(probabilities) : invert(probabilities, draw);
    return { token, logprobOf: logprobIn(1), ranked: (count) => nucleus(probabilities, count, 1) };
  }

  const candidates = nucleus(probabilities, topK || probabilities.length, topP);
  const weights = Float32Array.from(candidates, (token) => probabilities[token] as number);
  const mass = weights.reduce((total, weight) => total + weight);
  const token = candidates[invert(weights, draw * mass)] as number;
  return {
    token,
    kept: tokenSet(candidates, probabilities.length),
    logprobOf: logprobIn(mass),
    ranked: () => candidates,
  };
}

function likeliest(weights: Float32Array): number {
  let best = 0;
  for (let i = 1; i < weights.length; i++) if ((weights[i] as number) > (weights[best] as number)) best = i;
  return best;
}

/** The first index at which the running total passes `mass`. Common tokens have low ids, so this ends early. */
function invert(weights: Float32Array, mass: number): number {
  let total = 0;
  for (let i = 0; i < weights.length; i++) {
    total += weights[i] as number;
    if (total > mass) return i;
  }
  // Rounding left the total just short.
  return likeliest(weights);
}

/** The `topK` likeliest tokens that can come, cut to the fewest that hold `topP` of their mass. */
function nucleus(probabilities: Float32Array, topK: number, topP: number): number[] {
  const limited = topK < probabilities.length;
  const of = (token: number) => probabilities[token] as number;
  // Sorting the vocabulary would be slow, so a floor is lowered until the tokens above it are enough.
  for (let floor = 1e-3; ; floor = floor > 1e-9 ? floor / 30 : 0) {
    const above: number[] = [];
    for (let token = 0; token < probabilities.length; token++) if (!(of(token) <= floor)) above.push(token);
    const top = above.sort((a, b) => of(b) - of(a)).slice(0, topK);
    const mass = top.reduce((total, token) => total + of(token), 0);
    if (floor > 0 && (limited ? top.length < topK : mass < topP)) continue;
    let missing = topP * (limited ? mass : 1);
    return top.filter((token) => {
      const needed = topP === 1 || !(missing <= 0);
      missing -= of(token);
      return needed;
    });
  }
}
