import type { Engine, Reply, ReplyRequest } from "@agl/policy-core";
import { cancelled, diverged } from "@agl/policy-core/internal";
import { AglError, type TokenSet } from "@agl/types";
import type { Cluster } from "./cluster.js";
import type { Learner } from "./learner.js";
import type { Step } from "./peer.js";

/** Whatever samples the published weights: the workers, or vLLM. */
export interface Server {
  sample(
    request: ReplyRequest,
    signal?: AbortSignal,
    onToken?: (token: number) => void,
  ): Promise<Omit<Reply, "version">>;
  /** Follows the learner's `publish`, while nothing is being sampled. */
  update?(): Promise<void>;
  close?(): Promise<void>;
}

/** `grammatical` is what the reply's grammar, if it has one, allowed at each step. */
export function replyOf(
  steps: Step[],
  grammatical: TokenSet[],
  { topLogprobs }: ReplyRequest,
): Omit<Reply, "finish" | "version"> {
  if (steps.some(({ logprob }) => logprob === null)) throw diverged();
  return {
    tokens: steps.map(({ token }) => token),
    logprobs: steps.map(({ logprob }) => logprob as number),
    allowed: steps.map(({ kept }, i) => kept ?? grammatical[i] ?? null),
    likeliest: topLogprobs === undefined ? undefined : steps.map(({ likeliest }) => likeliest),
  };
}

export function createEngine(cluster: Cluster, learner: Learner, server: Server): Engine {
  const running = new Set<Promise<unknown>>();
  let swapping: Promise<unknown> = Promise.resolve();
  let version = 0;

  /** Waits for the requests that came earlier and holds the later ones, so that no reply mixes two versions. */
  function serve(next: number): Promise<number> {
    const swap = Promise.allSettled(running).then(async () => {
      await learner.publish();
      await server.update?.();
      version = next;
      return version;
    });
    // After a swap that failed, nobody knows which weights are served, so requests fail too until one succeeds.
    swapping = swap;
    return swap;
  }

  return {
    ...learner.verbs,
    sample(request, signal, onToken) {
      const reply = swapping.then(async () => {
        if (signal?.aborted) throw cancelled(signal);
        return { ...(await cluster.whileAlive(() => server.sample(request, signal, onToken))), version };
      });
      running.add(reply);
      return reply.finally(() => running.delete(reply));
    },
    publish: () => serve(version + 1),
    save: (dir) => learner.save(dir, version),
    load: async (dir) => serve(await learner.load(dir)),
    async export(dir, merged) {
      if (merged) return learner.writeModel(dir, "float32");
      if (learner.lora) return learner.writeWeights(dir);
      throw new AglError("AGL_INVALID_OPTION", "Every weight was trained, so there is no adapter. Add --merged.");
    },
    async close() {
      await Promise.all([cluster.close(), server.close?.()]);
    },
  };
}

/** The one that has the least to do. */
export const leastBusy = <T>(all: T[], load: (one: T) => number) => all.reduce((a, b) => (load(b) < load(a) ? b : a));
