// What KTO and DPO share. Their losses are functions of r = log π(y|x) − log π₀(y|x), where π₀ is the model that the
// run began with, and y is all the replies of an example. A policy's loss sees one row at a time, so a batch is scored
// first, and the chain rule then gives every token of y the same slope, ∂L/∂r.
//
// Where a request has tools or a schema, π is the policy within that grammar, since that is what answers users. Over
// the whole vocabulary, a bad reply could be made unlikely by way of its braces and keys, which the grammar puts back.
import type { AlgorithmContext, Row } from "@agl/types";
import { sum } from "@agl/utils";
import { z } from "zod";

export const betaSchema = z
  .number()
  .positive()
  .default(0.1)
  .describe("Higher keeps the model closer to the one that it began as.");

export const sigmoid = (x: number) => 1 / (1 + Math.exp(-x));

/** log π and r of each list of rows. One pass scores them all, as the policy computes a shared prompt only once. */
export async function logRatios(lists: Row[][], { policy, signal }: AlgorithmContext) {
  async function totals(weights: "learner" | "initial") {
    const scores = await policy.logprobs(lists.flat(), { weights, signal });
    return lists.map(({ length }) => sum(scores.splice(0, length).map(({ logprobs }) => sum(logprobs))));
  }
  const [now, initial] = [await totals("learner"), await totals("initial")];
  return { logprobs: now, ratios: now.map((logprob, i) => logprob - (initial[i] as number)) };
}

/** Adds the gradient of Σ slope · log π(rows). */
export async function backpropagate(terms: { rows: Row[]; slope: number }[], { policy, signal }: AlgorithmContext) {
  await policy.forwardBackward(
    terms.flatMap(({ rows, slope }) => rows.map((row) => ({ ...row, slope }))),
    ({ logprobs }, { slope }) => ({ value: slope * sum(logprobs), dLogprobs: logprobs.map(() => slope) }),
    { signal },
  );
}
