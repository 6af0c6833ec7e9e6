import type { Loss, Policy, Row } from "@agl/types";
import { sum } from "@agl/utils";
import type { ExpectStatic } from "vitest";

export interface Suite {
  /** `open` gives another policy like the first, and `dir` is an empty folder. */
  it(title: string, body: (policy: Policy, tools: { open(): Promise<Policy>; dir: string }) => Promise<void>): void;
  expect: ExpectStatic;
  expectClose(actual: readonly number[], expected: readonly number[]): void;
}

/** −Σ log p */
export const likelihood: Loss = ({ logprobs }) => ({
  value: -sum([...logprobs]),
  dLogprobs: logprobs.map(() => -1),
  metrics: { rows: 1 },
});

export async function rowOf(policy: Policy, prompt = "The sky is", response = " blue today."): Promise<Row> {
  return { prompt: await policy.encode(prompt), response: await policy.encode(response) };
}

/** The rows' log-probs, end to end. */
export async function logprobsOf(policy: Policy, rows: Row[], weights?: "published" | "initial"): Promise<number[]> {
  return (await policy.logprobs(rows, { weights })).flatMap(({ logprobs }) => [...logprobs]);
}

/** One update towards the rows, which is not published. */
export async function learn(policy: Policy, ...rows: Row[]): Promise<void> {
  await policy.forwardBackward(rows, likelihood);
  await policy.optimStep();
}

/** The length of the gradient so far, which this clears without moving the weights. */
export const gradNormOf = async (policy: Policy) => (await policy.optimStep({ learningRate: 0 })).gradNorm;
