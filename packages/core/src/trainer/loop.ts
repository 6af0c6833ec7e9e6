import {
  changeBetween,
  type Marks,
  outranks,
  type RunFolder,
  type ScoredResult,
  type TrainerState,
  upgradeMarks,
  type Validation,
} from "@agl/runs/internal";
import {
  AglError,
  type Algorithm,
  type AlgorithmContext,
  type Evaluation,
  type Group,
  type Json,
  type LaunchOptions,
  type Metrics,
  type Resources,
} from "@agl/types";
import { deriveSeed, randomStream, shuffled } from "@agl/utils";
import { untilAborted } from "@agl/utils/internal";
import { checkResources, noPolicy } from "../config.js";
import type { TaskSets } from "./record.js";
import type { Services } from "./services.js";
import { metricsOf, type Outcome, outcomeOf, validate } from "./validation.js";

/** Runs an algorithm: gives it its context, and does the bookkeeping at the end of each of its steps. */
export class Loop {
  readonly #savers = new Map<string, () => Json | Promise<Json>>();
  #order = { pass: -1, tasks: [] as unknown[] };
  #open = openStep();
  #lastLine: Metrics = {};
  #ending: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly services: Services,
    private readonly algorithm: Algorithm,
    private readonly tasks: TaskSets,
    private readonly folder: RunFolder | null,
    readonly state: TrainerState,
  ) {}

  /** Resolves to the score on the test set, if there is one. */
  async run(): Promise<Validation | null> {
    const { services, state, algorithm, tasks } = this;
    const learns = algorithm.learns !== false;
    this.#lastLine = (await this.folder?.rewindMetrics(state.step > 0 ? state.step : -1))?.at(-1) ?? {};
    if (learns && state.step === 0 && tasks.val.length > 0) {
      await this.#log(await this.#validateStep());
      await this.#save(); // The starting model is what ships, until a step does as well.
    }

    this.#open = openStep();
    try {
      await untilAborted(algorithm.run(this.#context()), services.signal);
    } finally {
      await this.#ending.catch(() => {}); // No file is written after the run has ended.
    }
    if (!learns || state.step === 0) return null;

    // An algorithm that does not state its `steps` ends unannounced.
    await this.#publishIfBehind();
    if (tasks.val.length > 0 && state.latest?.step !== state.step) await this.#amend(await this.#validateStep());
    await this.#save();
    return tasks.test.length > 0 ? this.#test() : null;
  }

  #context(): AlgorithmContext {
    const { services, state, tasks } = this;
    const { runId, store, signal, settings, policy, gate, rewrites } = services;
    return {
      get step() {
        return state.step;
      },
      get resources() {
        return state.resources;
      },
      get policy() {
        if (policy) return policy;
        throw noPolicy();
      },
      get launched() {
        return services.rollouts.launched;
      },
      runId,
      root: services.root,
      llm: settings.llm,
      store,
      signal,
      train: tasks.train,
      val: tasks.val,
      adapter: settings.adapter,
      log: settings.logger,
      draw: (count) => Array.from({ length: count }, () => this.#draw()),
      random: (...labels) => randomStream(settings.seed, "algorithm", ...labels),
      launch: (task, options) => this.#launch(task, options),
      hold: (work) => gate.hold(work),
      intercept(rewrite) {
        rewrites.add(rewrite);
        return () => void rewrites.delete(rewrite);
      },
      async setResources(resources) {
        state.resources = checkResources(resources);
      },
      validate: (options) => this.#validateForAlgorithm(options),
      persist: async (key, keeper) => {
        if (Object.hasOwn(state.persisted, key)) await keeper.load(state.persisted[key] as never);
        this.#savers.set(key, () => keeper.save());
      },
      saveFile: async (name, text) => this.folder?.saveFile(name, text),
      endStep: (metrics) => {
        const ending = this.#endStep(metrics);
        this.#ending = ending;
        return ending;
      },
    };
  }

  /** Tasks come without end, shuffled afresh for each pass. The count drawn is all that a resume needs. */
  #draw(): unknown {
    const { state, tasks, services } = this;
    if (tasks.train.length === 0) {
      throw new AglError("AGL_INVALID_OPTION", "There are no training tasks. Set `train` to a task file or an array.");
    }
    const pass = Math.floor(state.drawn / tasks.train.length);
    if (pass !== this.#order.pass) {
      this.#order = { pass, tasks: shuffled(tasks.train, randomStream(services.settings.seed, "order", pass)) };
    }
    return this.#order.tasks[state.drawn++ % tasks.train.length];
  }

  #launch(task: unknown, options: LaunchOptions = {}): Group<unknown> {
    const { rollouts, settings, monitor } = this.services;
    const { step } = this.state;
    const index = this.#open.launches++;
    const slot = { step, name: `g${index}`, seed: deriveSeed(settings.seed, "rollout", step, index) };
    const { mode = "train" } = options;
    monitor.enter("collecting");
    const group = rollouts.launch(task, slot, { ...options, resources: this.#overlay(options.resources) });
    if (mode === "train" && this.algorithm.learns !== false) group.results.then(this.#count, () => {});
    return group;
  }

  readonly #count = (results: ScoredResult[]) => {
    const outcomes = results.filter(({ rollout }) => rollout.status !== "cancelled").map(outcomeOf);
    if (outcomes.length === 0) return;
    this.#open.outcomes.push(...outcomes);
    this.services.monitor.countFailures(outcomes);
  };

  #overlay(changes: Resources | undefined): Resources {
    return changes ? checkResources({ ...this.state.resources, ...changes }) : this.state.resources;
  }

  async #endStep(given: Metrics = {}): Promise<void> {
    const { services, state } = this;
    const { valEvery, saveEvery, keepRollouts = this.folder ? 10_000 : 1000 } = services.settings;
    services.signal.throwIfAborted();
    services.monitor.checkFailures();
    const { outcomes, started } = this.#open;
    const metrics = { ...metricsOf("train", outcomes), ...given, "time/step": (performance.now() - started) / 1000 };
    state.step++;
    this.#open = openStep();

    const isLast = state.step === this.algorithm.steps;
    const validates = this.tasks.val.length > 0 && (isLast || state.step % valEvery === 0);
    // A checkpoint holds the learner's weights, so the weights that are scored must be those.
    if (validates || isLast) await this.#publishIfBehind();
    await this.#log({ ...metrics, ...(validates && (await this.#validateStep())) });
    const isDue = isLast || state.step % saveEvery === 0 || state.best?.step === state.step;
    if (isDue && !services.gate.unpublished) await this.#save();
    await services.rollouts.prune(keepRollouts);
    this.#open.started = performance.now();
  }

  async #publishIfBehind(): Promise<void> {
    if (this.services.gate.unpublished) await this.services.policy?.publish();
  }

  async #validateStep(): Promise<Metrics> {
    const { state } = this;
    const { step, resources } = state;
    const { marks, temperatures, ...result } = await validate(this.services, this.tasks.val, {
      mode: "val",
      name: "val",
      step,
      resources,
    });
    if (step === 0) [state.before, state.firstMarks] = [result, marks];
    else if (state.before && state.firstMarks) {
      const { valMissingReward: standIn, valTemperature = 0 } = this.services.settings;
      const resampled = [...temperatures].some((temperature) => temperature !== valTemperature);
      const first = upgradeMarks(state.firstMarks, { missing: state.before.missing, standIn, resampled });
      Object.assign(result.metrics, changeBetween(first, marks));
    }
    state.latest = result;
    if (step === 0 || this.#isBest(result, marks)) [state.best, state.bestMarks] = [result, marks];
    return Object.assign(result.metrics, { "val/bestStep": state.best?.step });
  }

  #isBest({ mean, missing }: Validation, marks: Marks): boolean {
    const { best, bestMarks } = this.state;
    if (bestMarks) return outranks(marks, bestMarks);
    // A checkpoint of the first release has only its totals.
    return !best || (missing === best.missing ? mean >= best.mean : missing < best.missing);
  }

  async #validateForAlgorithm(options: Parameters<AlgorithmContext["validate"]>[0] = {}): Promise<Evaluation> {
    const { tasks = this.tasks.val } = options;
    if (tasks.length === 0)
      throw new AglError("AGL_INVALID_OPTION", "The algorithm needs validation tasks. Set `val`.");
    const began = performance.now();
    const name = `v${this.#open.launches++}x`;
    const resources = this.#overlay(options.resources);
    const { mean, interval, count, missing } = await validate(this.services, tasks, {
      mode: "val",
      name,
      step: this.state.step,
      resources,
    });
    this.#open.started = Math.min(performance.now(), this.#open.started + performance.now() - began);
    return { mean, interval, count, missing };
  }

  /** Validation chose the best checkpoint, which flatters its score. The test set is scored once, on that choice. */
  async #test(): Promise<Validation> {
    const { services, state } = this;
    const best = (await this.folder?.checkpoints.best(services.settings.logger)) ?? null;
    if (best && best.state.step !== state.step) await services.policy?.load(best.dir);
    const { step, resources } = best?.state ?? state;
    const result = await validate(services, this.tasks.test, { mode: "test", name: "test", step, resources });
    await this.#amend(result.metrics);
    return result;
  }

  async #log(metrics: Metrics): Promise<void> {
    const { step } = this.state;
    this.#lastLine = { step, ...metrics };
    await this.folder?.appendMetrics(this.#lastLine);
    this.services.monitor.emit({ type: "step", step, metrics: this.#lastLine });
  }

  async #amend(metrics: Metrics): Promise<void> {
    const { step } = this.state;
    this.#lastLine = { ...this.#lastLine, ...metrics };
    await this.folder?.rewindMetrics(step, metrics);
    this.services.monitor.emit({ type: "step", step, metrics: this.#lastLine });
  }

  async #save(): Promise<void> {
    const { services, state, folder } = this;
    if (!folder) return;
    services.monitor.enter("saving");
    for (const [key, save] of this.#savers) state.persisted[key] = await save();
    await folder.checkpoints.save(state, services.policy, services.settings.keepCheckpoints);
  }
}

/** What accumulates between two calls of `endStep`. */
const openStep = () => ({ started: performance.now(), launches: 0, outcomes: [] as Outcome[] });
