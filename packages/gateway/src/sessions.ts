import { AglError, type AttemptRef, isFinished, type Rollout, type Store } from "@agl/types";
import { hasEnded } from "@agl/types/internal";
import { LRUCache } from "lru-cache";

/** One request. */
export interface Visit {
  /** Unset outside a run. */
  rollout?: Rollout;
  /** The same object for all of an attempt's requests: the key to its `perSession` state. */
  session: object;
  /** Aborts when the client hangs up, the rollout is released or the gateway closes. */
  signal: AbortSignal;
}

/** A request from an attempt that was still running when it arrived. */
export interface AttemptVisit extends Visit {
  ref: AttemptRef;
  rollout: Rollout;
}

const [MAX_RECENT, MAX_RECENT_BYTES] = [10_000, 2 ** 29];

/** A session that never ends, as when a model is served, remembers only its latest replies: fewer if they are large. */
export const recent = <Value extends object>(bytesOf: (value: Value) => number = () => 0) =>
  new LRUCache<string, Value>({
    maxSize: MAX_RECENT,
    sizeCalculation: (value) => 1 + Math.floor((bytesOf(value) / MAX_RECENT_BYTES) * MAX_RECENT),
  });

/** State that each attempt has a copy of, and that goes when its rollout is released. */
export function perSession<State>(create: () => State): (visit: Visit) => State {
  const states = new WeakMap<object, State>();
  return ({ session }) => {
    const state = states.get(session) ?? create();
    states.set(session, state);
    return state;
  };
}

interface Session {
  /** The unanswered requests, each with its work. */
  pending: Map<AbortController, Promise<unknown>>;
}

export function createSessions(store: Store) {
  const byRollout = new Map<string, Map<string, Session>>();
  const running = new Set<Promise<unknown>>();

  function open({ rolloutId, attemptId }: AttemptRef): Session {
    const attempts = byRollout.get(rolloutId) ?? new Map<string, Session>();
    const session = attempts.get(attemptId) ?? { pending: new Map() };
    byRollout.set(rolloutId, attempts.set(attemptId, session));
    return session;
  }

  function end(ref: AttemptRef): void {
    const attempts = byRollout.get(ref.rolloutId);
    for (const request of attempts?.get(ref.attemptId)?.pending.keys() ?? []) request.abort(ended(ref));
    attempts?.delete(ref.attemptId);
    if (attempts?.size === 0) byRollout.delete(ref.rolloutId);
  }

  async function release(rolloutId: string): Promise<void> {
    const attempts = [...(byRollout.get(rolloutId) ?? [])];
    for (const [attemptId] of attempts) end({ rolloutId, attemptId });
    await Promise.allSettled(attempts.flatMap(([, { pending }]) => [...pending.values()]));
  }

  async function runningRollout(ref: AttemptRef): Promise<Rollout> {
    const [rollout] = (await store.listRollouts({ ids: [ref.rolloutId] })).items;
    const attempt = rollout?.attempt;
    if (rollout && !isFinished(rollout) && attempt?.attemptId === ref.attemptId && !hasEnded(attempt)) return rollout;
    end(ref);
    throw ended(ref);
  }

  return {
    release,

    /** Runs `work` for an attempt, unless it has ended. */
    visit<T>(ref: AttemptRef, request: AbortController, work: (visit: AttemptVisit) => Promise<T>): Promise<T> {
      // The session opens before the store is asked, so that a release in between finds it.
      const session = open(ref);
      const result = runningRollout(ref)
        .then((rollout) => work({ ref, rollout, session, signal: request.signal }))
        .finally(() => {
          session.pending.delete(request);
          running.delete(result);
        });
      session.pending.set(request, result);
      running.add(result);
      return result;
    },

    /** Resolves once no request will write to the store again. */
    async close(): Promise<void> {
      for (const rolloutId of byRollout.keys()) void release(rolloutId);
      await Promise.allSettled(running);
    },
  };
}

function ended({ rolloutId, attemptId }: AttemptRef): AglError {
  const problem = `Attempt ${attemptId} of rollout ${rolloutId} is not running.`;
  return new AglError("AGL_CANCELLED", `${problem} Await every call, and use each rollout's own \`llm\`.`);
}
