import { EventEmitter, on } from "node:events";
import { createMatchers } from "@agl/grammar";
import { cancelled, finishTest } from "@agl/policy-core/internal";
import type { ChatTokenizer } from "@agl/tokenizer";
import type { TokenSet } from "@agl/types";
import { leastBusy, replyOf, type Server } from "./engine.js";
import type { Peer, Step } from "./peer.js";
import { filesFor } from "./vision.js";

/** Samples on the workers, each of which has its own copy of the published weights. Grammars are followed here. */
export function workerServer(workers: Peer[], tokenizer: ChatTokenizer): Server {
  const startMatcher = createMatchers(() => tokenizer);
  /** Each job's steps, under its id. */
  const arrivals = new EventEmitter().setMaxListeners(0);
  const samplers = workers.map((worker) => {
    worker.onTokens = (sampled) => {
      for (const [id, step] of sampled) arrivals.emit(String(id), step);
    };
    return { worker, jobs: new Set<number>() };
  });
  let nextId = 0;

  return {
    async sample(request, signal, onToken) {
      const { prompt, maxTokens, endTokens, temperature, topP, topK, topLogprobs = 0, seed, grammar } = request;
      const matcher = grammar === undefined ? undefined : await startMatcher(grammar);
      const { worker, jobs } = leastBusy(samplers, ({ jobs }) => jobs.size);
      const id = nextId++;
      const finishOf = finishTest(request, tokenizer.decode);
      const [steps, tokens, grammatical]: [Step[], number[], TokenSet[]] = [[], [], []];
      jobs.add(id);
      try {
        if (matcher) grammatical.push(await matcher.allowed());
        const arriving = on(arrivals, String(id), { signal });
        const limits = {
          most_tokens: prompt.length + maxTokens,
          end_tokens: endTokens,
          allowed: grammatical[0] ?? null,
        };
        const sampling = { temperature, top_p: topP, top_k: topK, top_logprobs: topLogprobs, seed };
        worker.tell("sample", { id, tokens: prompt, images: filesFor(prompt, request.images), ...limits, ...sampling });
        worker.sampling = true;
        for await (const [step] of arriving as AsyncIterable<[Step]>) {
          steps.push(step);
          tokens.push(step.token);
          if (step.logprob === null) break;
          onToken?.(step.token);
          if (finishOf(tokens)) break;
          if (!matcher) continue;
          matcher.accept(step.token);
          grammatical.push(await matcher.allowed());
          worker.tell("allow", { id, allowed: grammatical.at(-1) });
        }
        return { ...replyOf(steps, grammatical, request), finish: finishOf(tokens) ?? "length" };
      } catch (error) {
        throw signal?.aborted ? cancelled(signal) : error;
      } finally {
        matcher?.close();
        jobs.delete(id);
        worker.sampling = jobs.size > 0;
        worker.tell("cancel", { id });
      }
    },
  };
}
