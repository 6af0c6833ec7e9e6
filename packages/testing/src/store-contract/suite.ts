import type { AttemptRef, ClaimOptions, Rollout, RolloutRequest, Store } from "@agl/types";
import type { ExpectStatic } from "vitest";

export interface Suite {
  it(title: string, body: (store: Store) => Promise<void>): void;
  expect: ExpectStatic;
}

/** Far longer than any test runs: a poll that waits this out has missed its wake-up. */
export const FOR_EVER = 600_000;

export const idsOf = (rollouts: { id: string }[]) => rollouts.map(({ id }) => id);

export const enqueueIds = (store: Store, ...ids: string[]) => store.enqueue(ids.map((id) => ({ id, input: id })));

export async function claimOne(store: Store, options?: ClaimOptions): Promise<AttemptRef> {
  const attempt = (await store.claim(options))[0]?.attempt;
  if (!attempt) throw new Error("The store had nothing to claim.");
  return { rolloutId: attempt.rolloutId, attemptId: attempt.attemptId };
}

/** Enqueues a rollout, `a` unless it is given another id, and claims it. */
export async function begin(store: Store, request?: Partial<RolloutRequest>, options?: ClaimOptions) {
  await store.enqueue([{ id: "a", input: null, ...request }]);
  return claimOne(store, options);
}

export async function read(store: Store, id = "a"): Promise<Rollout | undefined> {
  return (await store.listRollouts({ ids: [id] })).items[0];
}
