import { cancelled, diverged, finishTest } from "@agl/policy-core";
import type { ChatTokenizer } from "@agl/tokenizer";
import { leastBusy, type Server } from "./engine.js";
import type { Peer } from "./peer.js";

type Job = (token: number, logprob: number | null) => void;

/** Samples on the workers, each of which has its own copy of the published weights. */
export function workerServer(workers: Peer[], { decode }: ChatTokenizer): Server {
  const samplers = workers.map((worker) => {
    const jobs = new Map<number, Job>();
    worker.onTokens = (sampled) => {
      for (const [id, token, logprob] of sampled) jobs.get(id)?.(token, logprob);
    };
    return { worker, jobs };
  });
  let nextId = 0;

  return {
    sample: (request, signal, onToken) =>
      new Promise((resolve, reject) => {
        const { worker, jobs } = leastBusy(samplers, ({ jobs }) => jobs.size);
        const id = nextId++;
        const finishOf = finishTest(request, decode);
        const [tokens, logprobs]: [number[], number[]] = [[], []];

        function leave(): void {
          signal?.removeEventListener("abort", abort);
          jobs.delete(id);
          worker.sampling = jobs.size > 0;
          worker.tell("cancel", { id });
        }
        function fail(error: unknown): void {
          leave();
          reject(error);
        }
        const abort = () => fail(cancelled(signal));
        signal?.addEventListener("abort", abort);

        jobs.set(id, (token, logprob) => {
          if (logprob === null) return fail(diverged());
          tokens.push(token);
          logprobs.push(logprob);
          try {
            onToken?.(token);
          } catch (error) {
            return fail(error);
          }
          const finish = finishOf(tokens);
          if (!finish) return;
          leave();
          resolve({ tokens, logprobs, finish });
        });
        const { prompt, maxTokens, endTokens, temperature, topP, topK, seed } = request;
        const limits = { most_tokens: prompt.length + maxTokens, end_tokens: endTokens };
        worker.tell("sample", { id, tokens: prompt, ...limits, temperature, top_p: topP, top_k: topK, seed });
        worker.sampling = true;
      }),
  };
}
