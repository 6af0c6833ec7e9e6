import type { Policy, Sampler } from "@agl/types";

/** Counts the callers inside a section, and lets others wait until there are none. */
class Section {
  #count = 0;
  #empty = Promise.resolve();
  #onEmpty = () => {};

  get busy(): boolean {
    return this.#count > 0;
  }

  get empty(): Promise<void> {
    return this.#empty;
  }

  async run<T>(work: () => Promise<T>): Promise<T> {
    if (this.#count++ === 0) {
      this.#empty = new Promise((resolve) => {
        this.#onEmpty = resolve;
      });
    }
    try {
      return await work();
    } finally {
      if (--this.#count === 0) this.#onEmpty();
    }
  }
}

/** Stands between sampling and changes of weights, so that no reply mixes two versions. */
export class Gate {
  /** Whether the learner has taken a step that the sampler has not seen. */
  unpublished = false;
  readonly #sampling = new Section();
  readonly #swapping = new Section();
  readonly #holding = new Section();

  /** Whether agents' requests are being made to wait. */
  get held(): boolean {
    return this.#holding.busy || this.#swapping.busy;
  }

  hold<T>(work: () => Promise<T>): Promise<T> {
    return this.#holding.run(work);
  }

  /** The policy as the gateway sees it. A sampler that breaks takes the run with it, through `onFault`. */
  forAgents(policy: Policy, onFault: (error: unknown) => void): Sampler {
    return {
      ...textOf(policy),
      sample: (request) =>
        this.#sample([this.#holding, this.#swapping], () => policy.sample(request)).catch((error) => {
          onFault(error);
          throw error;
        }),
    };
  }

  /** The policy as the algorithm sees it. Its own samples pass a hold, or sampling inside one would never return. */
  forAlgorithm(policy: Policy, signal: AbortSignal, onLearn: () => void): Policy {
    return {
      ...textOf(policy),
      get version() {
        return policy.version;
      },
      sample: (request) => this.#sample([this.#swapping], () => policy.sample({ signal, ...request })),
      allowed: policy.allowed?.bind(policy),
      logprobs: (rows, options) => {
        onLearn();
        return policy.logprobs(rows, { signal, ...options });
      },
      forwardBackward: (rows, loss, options) => {
        onLearn();
        return policy.forwardBackward(rows, loss, { signal, ...options });
      },
      optimStep: (options) => {
        this.unpublished = true;
        return policy.optimStep(options);
      },
      restart: policy.restart?.bind(policy),
      publish: () => this.#swap(() => policy.publish()),
      load: (dir) => this.#swap(() => policy.load(dir)),
      save: (dir) => policy.save(dir),
      export: policy.export?.bind(policy),
      close: async () => {}, // The Trainer opened it, and closes it.
    };
  }

  async #sample<T>(blockers: Section[], sample: () => Promise<T>): Promise<T> {
    while (blockers.some(({ busy }) => busy)) await Promise.all(blockers.map(({ empty }) => empty));
    return this.#sampling.run(sample);
  }

  #swap<T>(swap: () => Promise<T>): Promise<T> {
    return this.#swapping.run(async () => {
      await this.#sampling.empty;
      this.unpublished = false;
      return swap();
    });
  }
}

const textOf = (policy: Policy) => ({
  info: policy.info,
  encodeChat: policy.encodeChat.bind(policy),
  encode: policy.encode.bind(policy),
  parseReply: policy.parseReply.bind(policy),
});
