import { allows } from "@agl/grammar";
import type { Loss, Row, Scores, TokenSet } from "@agl/types";
import { sum } from "@agl/utils";
import { END, VOCABULARY } from "./tokenizer.js";

/** The whole model, [previous byte, next byte]: logits, or their gradient. */
export type Table = Float64Array;

export const TABLE_SIZE = VOCABULARY * VOCABULARY;
export const zeros = (): Table => new Float64Array(TABLE_SIZE);

/** For indexes that are in range by construction. */
export const at = (values: ArrayLike<number>, index: number) => values[index] as number;

function rowOf(table: Table, previous: number): Table {
  const start = (previous % VOCABULARY) * VOCABULARY;
  return table.subarray(start, start + VOCABULARY);
}

/** Finite, since an entropy multiplies it by a probability of 0. */
const FORBIDDEN = -1e30;

/** log softmax(z / T) of the byte after `previous`, among those `allowed`. Temperature 0 is scored as temperature 1. */
export function nextLogprobs(
  table: Table,
  previous: number,
  temperature: number,
  allowed?: TokenSet | null,
): Float64Array {
  const row = rowOf(table, previous);
  const logits = allowed ? row.map((logit, byte) => (allows(allowed, byte) ? logit : FORBIDDEN)) : row;
  const logprobs = new Float64Array(VOCABULARY);
  let [max, total] = [-Infinity, 0];
  for (let v = 0; v < VOCABULARY; v++) max = Math.max(max, at(logits, v));
  for (let v = 0; v < VOCABULARY; v++) {
    logprobs[v] = (at(logits, v) - max) / (temperature || 1);
    total += Math.exp(at(logprobs, v));
  }
  const logTotal = Math.log(total);
  for (let v = 0; v < VOCABULARY; v++) logprobs[v] = at(logprobs, v) - logTotal;
  return logprobs;
}

/** H = −Σ p log p */
const entropyOf = (logprobs: Float64Array) => -sum(logprobs.map((logprob) => Math.exp(logprob) * logprob));

/** The unmasked positions of a row's response, each with the distribution that its token is scored under. */
function* positions(table: Table, { prompt, response, mask, allowed, temperature = 1 }: Row) {
  let previous = prompt.at(-1) ?? END;
  for (const [t, token] of response.entries()) {
    if (!mask || mask[t])
      yield { t, token, previous, logprobs: nextLogprobs(table, previous, temperature, allowed?.[t]) };
    previous = token;
  }
}

export function score(table: Table, row: Row, withEntropy = false): Scores {
  const scores: Scores = { logprobs: new Float32Array(row.response.length) };
  if (withEntropy) scores.entropy = new Float32Array(row.response.length);
  for (const { t, token, logprobs } of positions(table, row)) {
    scores.logprobs[t] = at(logprobs, token);
    if (scores.entropy) scores.entropy[t] = entropyOf(logprobs);
  }
  return scores;
}

/** Adds one row's share to `gradient`, by ∂log p_y/∂z_v = ([v = y] − p_v) / T and ∂H/∂z_v = −p_v (log p_v + H) / T. */
export function backward(table: Table, row: Row, { dLogprobs, dEntropy }: ReturnType<Loss>, gradient: Table): void {
  for (const { t, token, previous, logprobs } of positions(table, row)) {
    const target = rowOf(gradient, previous);
    const entropy = dEntropy ? entropyOf(logprobs) : 0;
    logprobs.forEach((logprob, v) => {
      const p = Math.exp(logprob);
      const viaLogprob = at(dLogprobs, t) * (Number(v === token) - p);
      const viaEntropy = dEntropy ? at(dEntropy, t) * -p * (logprob + entropy) : 0;
      target[v] = at(target, v) + (viaLogprob + viaEntropy) / (row.temperature || 1);
    });
  }
}
