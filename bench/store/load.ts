// One load in each protocol: 16 workers claim rollouts, write 10 spans of 1 kB for each, and report success.
import { randomUUID } from "node:crypto";
import { type AttemptRef, createSpan, type Store } from "@agl/types";
import { httpClient } from "./http.js";

const WORKERS = 16;
const SPANS = 10;
const ATTRIBUTES = { text: "x".repeat(1000) };

export interface Client {
  enqueue(tasks: { input: number }[]): Promise<unknown>;
  /** Takes one rollout to its end. False when the queue is empty. */
  work(workerId: string): Promise<boolean>;
  countSpans(): Promise<number | undefined>;
}

export async function rolloutsPerSecond(client: Client, rollouts: number): Promise<number> {
  const before = (await client.countSpans()) ?? 0;
  const start = performance.now();
  await client.enqueue(Array.from({ length: rollouts }, (_, input) => ({ input })));
  const workers = Array.from({ length: WORKERS }, async (_, index) => {
    while (await client.work(`worker-${index}`));
  });
  await Promise.all(workers);
  const seconds = (performance.now() - start) / 1000;
  const stored = ((await client.countSpans()) ?? 0) - before;
  if (stored !== rollouts * SPANS) throw new Error(`The store gained ${stored} spans, not ${rollouts * SPANS}.`);
  return rollouts / seconds;
}

/** `together` writes a rollout's spans in one call, as the tracer does. The gateway writes them one by one. */
export function nativeClient(store: Store, { together = false } = {}): Client {
  return {
    enqueue: (tasks) => store.enqueue(tasks),
    async work(workerId) {
      const attempt = (await store.claim({ workerId, leaseMs: 30_000 }))[0]?.attempt;
      if (!attempt) return false;
      const ref: AttemptRef = { rolloutId: attempt.rolloutId, attemptId: attempt.attemptId };
      const spans = Array.from({ length: SPANS }, () => createSpan(ref, "step", ATTRIBUTES));
      for (const batch of together ? [spans] : spans.map((span) => [span])) await store.appendSpans(batch);
      await store.updateAttempt(ref, { status: "succeeded" });
      return true;
    },
    countSpans: async () => (await store.statistics?.())?.spans,
  };
}

/** The requests of Agent Lightning's client, sent from Node so that the client is not what is measured. */
export function lightningClient(url: string): Client {
  const request = httpClient(url);
  const send = <T>(path: string, body?: unknown) => request<T>(`/v1/agl${path}`, body);

  return {
    enqueue: (rollouts) => send("/queues/rollouts/enqueue", { rollouts }),
    async work(worker_id) {
      type Claimed = { attempt: Record<"rollout_id" | "attempt_id", string> };
      const [claimed] = await send<Claimed[]>("/queues/rollouts/dequeue", { worker_id });
      if (!claimed) return false;
      const { rollout_id, attempt_id } = claimed.attempt;
      for (let index = 0; index < SPANS; index++) {
        const { sequence_id } = await send<{ sequence_id: number }>("/spans/next", { rollout_id, attempt_id });
        await send("/spans", { rollout_id, attempt_id, sequence_id, ...lightningSpan() });
      }
      await send(`/rollouts/${rollout_id}/attempts/${attempt_id}`, { status: "succeeded" });
      return true;
    },
    countSpans: async () => (await send<{ total_spans: number }>("/statistics")).total_spans,
  };
}

function lightningSpan() {
  const [id, now] = [randomUUID().replaceAll("-", ""), Date.now() / 1000];
  return {
    trace_id: id,
    span_id: id.slice(16),
    parent_id: null,
    name: "step",
    status: { status_code: "OK", description: null },
    attributes: ATTRIBUTES,
    events: [],
    links: [],
    start_time: now,
    end_time: now,
    context: null,
    parent: null,
    resource: { attributes: {}, schema_url: "" },
  };
}
