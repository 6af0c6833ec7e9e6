import { setImmediate } from "node:timers/promises";
import { discard, putRows, sliceRows, takeRows } from "@agl/gpu-core";
import { randomStream } from "@agl/internal";
import { diverged, type Reply } from "@agl/policy-core";
import type { Sample, Tokens } from "@agl/types";
import type { Adapter } from "../model/lora.js";
import { chooseToken, type Filters } from "./choose.js";
import { type CacheNode, PrefixCache } from "./prefix-cache.js";
import { compareTokens } from "./prefix-tree.js";
import { CHUNK_TOKENS, forward, freeKeyValues, HEAD_ROWS, inPieces, type Model } from "./transformer.js";

export interface Request extends Filters {
  prompt: Tokens;
  seed: number;
  /** Says why a reply is complete, if it is. */
  finished(tokens: Tokens): Sample["finish"] | undefined;
  signal?: AbortSignal;
}

interface Job extends Request {
  tokens: number[];
  logprobs: number[];
  random(): number;
  resolve(reply: Reply): void;
  reject(error: unknown): void;
}

/**
 * Samples from one version of the weights. Each step is one forward pass over whatever the running requests need
 * next, prompts and new tokens alike, so requests join and leave between any two tokens.
 */
export class Sampler {
  readonly #waiting: Job[] = [];
  /** Each running job's last token. In tree order, so that jobs with a common prefix attend to it together. */
  #running = new Map<Job, CacheNode>();
  #cache: PrefixCache | undefined;
  #busy = false;

  constructor(
    readonly model: Model,
    readonly adapter: Adapter,
    readonly version: number,
    /** At least the longest sequence. */
    readonly cacheTokens: number,
  ) {}

  sample(request: Request): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const random = randomStream("sample", request.seed);
      this.#waiting.push({ ...request, tokens: [], logprobs: [], random, resolve, reject });
      if (!this.#busy) void this.#run();
    });
  }

  /** Gives back the cache's memory, unless requests are using it. */
  rest(): void {
    if (this.#busy) return;
    freeKeyValues(this.#cache?.keyValues ?? []);
    this.#cache = undefined;
  }

  async #run(): Promise<void> {
    this.#busy = true;
    try {
      this.#cache ??= new PrefixCache(this.model.architecture, this.cacheTokens);
      while (this.#waiting.length + this.#running.size > 0) {
        // Requests that were sent together start together.
        await setImmediate();
        this.#admit(this.#cache);
        await this.#read(this.#cache);
        await this.#write(this.#cache);
      }
    } catch (error) {
      for (const job of [...this.#running.keys(), ...this.#waiting.splice(0)]) job.reject(error);
      this.#running.clear();
      this.#cache = undefined;
    }
    this.#busy = false;
  }

  #admit(cache: PrefixCache): void {
    for (const job of this.#running.keys()) {
      if (!job.signal?.aborted) continue;
      this.#leave(cache, job);
      job.reject(job.signal.reason);
    }
    const before = this.#running.size;
    while (this.#waiting.length > 0 && this.#running.size < CHUNK_TOKENS) {
      const job = this.#waiting[0] as Job;
      const tokens = job.prompt.concat(job.tokens);
      if (job.signal?.aborted) job.reject(job.signal.reason);
      // Every running job must still have room for its next token.
      else if (cache.cost(tokens) + this.#running.size >= cache.room) break;
      else
        this.#running.set(
          job,
          tokens.reduce<CacheNode | undefined>((node, token) => cache.hold(node, token), undefined) as CacheNode,
        );
      this.#waiting.shift();
    }
    if (this.#running.size === before) return;
    this.#running = new Map([...this.#running].sort(([a], [b]) => compareTokens(a.prompt, b.prompt)));
  }

  #leave(cache: PrefixCache, job: Job): void {
    cache.release(this.#running.get(job) as CacheNode);
    this.#running.delete(job);
  }

  /** Runs the model on one chunk of the tokens that it has not seen. */
  async #read(cache: PrefixCache): Promise<void> {
    const unread = new Set<CacheNode>();
    for (const last of this.#running.values()) {
      if (unread.size >= CHUNK_TOKENS) break;
      const path: CacheNode[] = [];
      for (let node: CacheNode | undefined = last; node && !node.computed && !unread.has(node); node = node.parent) {
        path.push(node);
      }
      for (const node of path.reverse()) unread.add(node);
    }
    const nodes = [...unread].slice(0, CHUNK_TOKENS);
    if (nodes.length === 0) return;
    cache.grow();
    const output = await forward(this.model, { nodes, adapter: this.adapter, keyValues: cache.keyValues });
    putRows(
      cache.outputs,
      nodes.map(({ slot }) => slot),
      output,
    );
    for (const node of nodes) node.computed = true;
  }

  /** Gives one more token to each job that has been read to its end. */
  async #write(cache: PrefixCache): Promise<void> {
    // Jobs at the same node and temperature draw from the same distribution.
    const byKey = new Map<string, { slot: number; coldness: number; jobs: Job[] }>();
    for (const [job, { slot, computed }] of this.#running) {
      if (!computed) continue;
      const coldness = 1 / (job.temperature || 1);
      const group = byKey.get(`${slot} ${coldness}`) ?? { slot, coldness, jobs: [] };
      group.jobs.push(job);
      byKey.set(`${slot} ${coldness}`, group);
    }
    for (const groups of inPieces([...byKey.values()], HEAD_ROWS)) {
      const { probabilities } = await this.model.programs.predict.run({
        x: takeRows(
          cache.outputs,
          groups.map(({ slot }) => slot),
        ),
        coldness: { data: Float32Array.from(groups, ({ coldness }) => coldness), shape: [groups.length, 1] },
      });
      for (const [i, { jobs }] of groups.entries()) {
        for (const job of jobs) this.#extend(cache, job, sliceRows(probabilities, i, 1).data);
      }
      discard({ probabilities });
    }
  }

  #extend(cache: PrefixCache, job: Job, probabilities: Float32Array): void {
    const token = chooseToken(probabilities, job, job.random());
    const { tokens, logprobs } = job;
    tokens.push(token);
    logprobs.push(Math.log(probabilities[token] as number));
    const finish = job.finished(tokens);
    if (Number.isNaN(logprobs.at(-1))) job.reject(diverged());
    else if (finish) job.resolve({ tokens, logprobs, finish, version: this.version });
    // With the cache full, the job makes way for the others, and resumes when it fits again.
    else if (cache.room === 0) this.#waiting.unshift(job);
    else return void this.#running.set(job, cache.hold(this.#running.get(job), token));
    this.#leave(cache, job);
  }
}
