import { type Matcher, onlyToken } from "@agl/grammar";
import type { Reply } from "@agl/policy-core";
import { diverged } from "@agl/policy-core/internal";
import type { Sample, TokenSet, Tokens } from "@agl/types";
import { randomStream } from "@agl/utils";
import { type Choice, chooseToken, type Filters, type Position, predict } from "./head.js";
import type { Features } from "./images.js";
import type { CacheNode, PrefixCache } from "./prefix-cache.js";
import { compareTokens } from "./prefix-tree.js";
import { CHUNK_TOKENS, forward, type Snapshot, takeMessages } from "./transformer.js";

/** How the cache's tables grow. On the host, a row takes no memory until it is written. On WebGPU a write copies them all. */
const GROWTH = { cpu: 4, cuda: 4, webgpu: 1.25 };
/** It cannot know how many tokens will follow, so it spreads the room for inner activations over twice as many. */
const RECORDING = { innerShare: 1 / 2 };

export interface Request extends Filters {
  prompt: Tokens;
  features?: Features;
  seed: number;
  /** Follows the reply through its grammar. */
  matcher?: Matcher;
  topLogprobs?: number;
  /** Says why a reply is complete, if it is. */
  finished(tokens: Tokens): Sample["finish"] | undefined;
  signal?: AbortSignal;
}

interface Job extends Request {
  tokens: number[];
  logprobs: number[];
  allowed: (TokenSet | null)[];
  likeliest?: Required<Reply>["likeliest"];
  /** What its grammar allows next, once that has been asked. */
  next?: TokenSet;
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
  #retired = false;
  #hasRecorded = false;
  /** Whether it has worked while the learner did. Activations are then of no use, and it keeps none. */
  overlapped = false;

  constructor(
    readonly newCache: () => PrefixCache,
    readonly weights: Snapshot,
    readonly version: number,
    /** Whether to keep activations for the learner. */
    readonly records: boolean,
  ) {}

  sample(request: Request): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const random = randomStream("sample", request.seed);
      const likeliest = request.topLogprobs === undefined ? undefined : [];
      this.#waiting.push({ ...request, tokens: [], logprobs: [], allowed: [], likeliest, random, resolve, reject });
      if (!this.#busy) void this.#run();
    });
  }

  get busy(): boolean {
    return this.#busy;
  }

  /** Gives up its cache, unless requests are using it. */
  handOver(): PrefixCache | undefined {
    const cache = this.#cache;
    if (this.#waiting.length + this.#running.size === 0) {
      this.#cache = undefined;
      return cache;
    }
    this.overlapped = true;
    cache?.freeTapes();
    return undefined;
  }

  /** Frees its cache if that is idle, and a long sequence has made it hold more than `tokens`. */
  trim(tokens: number): void {
    if (!this.#busy && this.#cache && this.#cache.size > tokens) this.handOver()?.free();
  }

  /** Frees its cache once its requests have ended. */
  retire(): void {
    this.#retired = true;
    this.handOver()?.free();
  }

  async #run(): Promise<void> {
    this.#busy = true;
    try {
      while (this.#waiting.length + this.#running.size > 0) {
        // Requests that were sent together start together.
        await takeMessages();
        // What validation left has no activations, and would only take the learner's memory.
        if (this.#running.size === 0 && !this.#hasRecorded && this.#recordsFor(this.#waiting)) {
          this.#cache?.free();
          this.#cache = undefined;
        }
        const cache = this.#cache ?? this.newCache();
        this.#cache = cache;
        this.#admit(cache);
        await this.#follow(cache);
        await this.#read(cache);
        await this.#write(cache);
      }
    } catch (error) {
      for (const job of [...this.#running.keys(), ...this.#waiting.splice(0)]) job.reject(error);
      this.#running.clear();
      this.#cache?.free();
      this.#cache = undefined;
    }
    this.#busy = false;
    if (this.#retired) this.retire();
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
      else if (this.#running.size > 0 && cache.cost(tokens) + this.#running.size >= cache.room) break;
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
    for (let node = this.#running.get(job); node; node = node.parent) cache.release(node);
    this.#running.delete(job);
  }

  /** Asks each grammar what may come next. Tokens that leave no choice are appended at once, and then read together. */
  async #follow(cache: PrefixCache): Promise<void> {
    for (const job of [...this.#running.keys()]) {
      try {
        while (job.matcher && !job.next && this.#running.has(job)) {
          job.next = await job.matcher.allowed();
          const token = onlyToken(job.next);
          if (token !== undefined) this.#extend(cache, job, { token, logprobOf: () => 0, ranked: () => [token] });
        }
      } catch (error) {
        this.#leave(cache, job);
        job.reject(error);
      }
    }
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
    await cache.grow(GROWTH[cache.model.device.name]);
    const jobs = [...this.#running.keys()];
    const features = new Map(jobs.flatMap((job) => [...(job.features ?? [])]));
    const wanted = this.#recordsFor(jobs);
    this.#hasRecorded ||= wanted;
    // A chunk that would not fit on the tapes is cut, so that its start does.
    const room = wanted ? cache.memory.microBatchTokens - cache.recordedTokens : 0;
    const chunk = { nodes: room > 0 ? nodes.slice(0, room) : nodes, weights: this.weights, cache, features };
    await forward(chunk, room > 0 ? RECORDING : undefined);
  }

  /** Greedy requests are validation, which is never learned from. */
  #recordsFor(jobs: Job[]): boolean {
    return this.records && !this.overlapped && jobs.some(({ temperature }) => temperature > 0);
  }

  /** Gives one more token to each job that has been read to its end. */
  async #write(cache: PrefixCache): Promise<void> {
    // Jobs at the same node, with the same temperature and choice of tokens, draw from the same distribution.
    const groups = new Map<string, Position & { jobs: Job[] }>();
    for (const [job, { slot, computed }] of this.#running) {
      if (!computed) continue;
      const position = { slot, temperature: job.temperature || 1, allowed: job.next ?? null };
      const key = Object.values(position).join();
      const group = groups.get(key) ?? { ...position, jobs: [] };
      group.jobs.push(job);
      groups.set(key, group);
    }
    await predict(cache.model, cache.outputs, [...groups.values()], ({ jobs }, probabilities) => {
      for (const job of jobs) this.#extend(cache, job, chooseToken(probabilities, job, job.random()));
    });
  }

  #extend(cache: PrefixCache, job: Job, { token, kept, logprobOf, ranked }: Choice): void {
    const { tokens, logprobs, allowed, likeliest, topLogprobs = 0 } = job;
    tokens.push(token);
    logprobs.push(logprobOf(token));
    allowed.push(kept ?? job.next ?? null);
    likeliest?.push(
      ranked(topLogprobs)
        .slice(0, topLogprobs)
        .map((one) => [one, logprobOf(one)]),
    );
    job.matcher?.accept(token);
    job.next = undefined;
    const finish = job.finished(tokens);
    if (Number.isNaN(logprobs.at(-1))) job.reject(diverged());
    else if (finish) job.resolve({ tokens, logprobs, allowed, likeliest, finish, version: this.version });
    // With the cache full, the job makes way for the others, and resumes when it fits again.
    else if (cache.room <= 0 && this.#running.size > 1) this.#waiting.unshift(job);
    else return void this.#running.set(job, cache.hold(this.#running.get(job), token));
    this.#leave(cache, job);
  }
}
