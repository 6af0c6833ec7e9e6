import { setMaxListeners } from "node:events";
import type { RunFolder, ScoredResult, TrainerState, Validation } from "@agl/runs/internal";
import {
  AglError,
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
import { outlineOf, type Phase } from "./phases.js";
import { preflight } from "./preflight.js";
import type { TaskSets } from "./record.js";
import type { Services } from "./services.js";
import { metricsOf, noteValidation, type Outcome, outcomeOf, validate } from "./validation.js";

/** Runs each phase's algorithm in turn: gives it its context, and does the bookkeeping at the end of each step. */
export class Loop {
  readonly #savers = new Map<string, () => Json | Promise<Json>>();
  #order = { pass: -1, tasks: [] as unknown[] };
  #open = openStep();
  #lastLine: Metrics = {};
  #ending: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly services: Services,
    private readonly phases: Phase[],
    private readonly tasks: TaskSets,
    private readonly folder: RunFolder | null,
    private readonly state: TrainerState,
  ) {}

  /** Has the agent prove itself before a phase spends time on it. A warm start is spared: its model may not yet cope. */
  async checkAgent(): Promise<void> {
    const phase = this.#phase;
    const launches = this.services.settings.agent && (phase === this.phases.at(-1) || phase.sampling !== undefined);
    const isOver = this.#step >= (phase.steps ?? Infinity) || this.#hasStalled;
    if (launches && !isOver && phase.algorithm.learns !== false && phase.train.length > 0) {
      await preflight(this.services, phase, this.state.resources);
    }
  }

  /** Resolves to the score on the test set, if there is one. */
  async run(): Promise<Validation | null> {
    const { state, tasks } = this;
    const learns = this.#phase.algorithm.learns !== false;
    this.#lastLine = (await this.folder?.rewindMetrics(state.step > 0 ? state.step : -1))?.at(-1) ?? {};
    if (learns && state.step === 0 && tasks.val.length > 0) {
      await this.#log(await this.#validateStep());
      await this.#save(); // The starting model is what ships, until a step does as well.
    }

    for (;;) {
      const isLast = this.#phase === this.phases.at(-1);
      await this.#runAlgorithm();
      if (!learns || (isLast && state.step === 0)) return null;
      if (!isLast || this.#hasStalled) await this.services.rollouts.cancelOpen();
      // An algorithm that does not state its `steps` ends unannounced.
      await this.#publishIfBehind();
      if (tasks.val.length > 0 && state.latest?.step !== state.step) await this.#amend(await this.#validateStep());
      await this.#save();
      if (isLast) return tasks.test.length > 0 ? this.#test() : null;
      await this.#beginNextPhase();
    }
  }

  get #phase(): Phase {
    return this.phases[this.state.ended.length] as Phase;
  }

  /** The steps of the present phase. */
  get #step(): number {
    return this.state.step - (this.state.ended.at(-1)?.step ?? 0);
  }

  get #hasStalled(): boolean {
    return (this.state.plateau?.length ?? 0) >= (this.services.settings.earlyStopping?.patience ?? Infinity);
  }

  async #runAlgorithm(): Promise<void> {
    const { services, state, phases } = this;
    const { name, algorithm, steps: own } = this.#phase;
    const { steps = null } = outlineOf(phases, state);
    const end = own === undefined ? null : state.step - this.#step + own;
    const place = { index: state.ended.length, count: phases.length, end, steps };
    if (name !== null) services.monitor.emit({ type: "algorithm", name, ...place });

    const stop = new AbortController();
    this.#open = { ...openStep(), launches: this.#open.launches };
    try {
      if (!this.#hasStalled) await untilAborted(algorithm.run(this.#context(stop)), services.signal);
    } catch (error) {
      if (!stop.signal.aborted || services.signal.aborted) throw error;
    } finally {
      await this.#ending.catch(() => {}); // No file is written after the run has ended.
    }
    if (!this.#hasStalled || this.#step === this.#phase.steps) return;
    const { logger, best } = services.settings;
    const cause = `${best.metric} did not improve in ${state.plateau?.length} validation(s)`;
    logger.info(`${name === null ? "The run" : `The phase ${name}`} stops early at step ${state.step}: ${cause}.`);
  }

  /**
   * The last validation is the new phase's baseline, and is not run again. No checkpoint records the change until the
   * phase has taken a step, so a resume before then comes this way again.
   */
  async #beginNextPhase(): Promise<void> {
    const { services, state } = this;
    const { step, latest, latestMarks } = state;
    state.ended.push({ step, score: latest });
    const plateau = latest ? { metrics: latest.metrics, length: 0 } : undefined;
    Object.assign(state, { drawn: 0, persisted: {}, phaseMarks: latestMarks, plateau });
    this.#order.pass = -1;
    this.#savers.clear();
    services.rewrites.clear();
    // AdamW's moments of one loss would size the first steps of another, and KL would pull back to before the warm start.
    if (services.policy?.restart) await services.policy.restart();
    else if (services.policy)
      services.settings.logger.warn("The policy has no `restart`, so the phases share an optimizer.");
    await this.folder?.amendRecord(outlineOf(this.phases, state));
    await this.checkAgent();
  }

  /** `stop` is aborted when the phase stops early. */
  #context(stop: AbortController): AlgorithmContext {
    const { services, state, tasks } = this;
    const { runId, store, settings, policy, gate, rewrites } = services;
    const stepsBefore = state.step - this.#step;
    const signal = AbortSignal.any([services.signal, stop.signal]);
    setMaxListeners(0, signal);
    return {
      get step() {
        return state.step - stepsBefore;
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
      stepsBefore,
      rewardMode: settings.rewardMode,
      passReward: settings.passReward,
      runId,
      root: services.root,
      llm: settings.llm,
      store,
      signal,
      train: this.#phase.train,
      val: tasks.val,
      adapter: settings.adapter,
      log: settings.logger,
      draw: (count) => Array.from({ length: count }, () => this.#draw()),
      random: (...labels) => this.#random("algorithm", ...labels),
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
      endStep: async (metrics) => {
        signal.throwIfAborted();
        this.#ending = this.#endStep(metrics);
        await this.#ending;
        if (!this.#hasStalled || this.#step === this.#phase.steps) return;
        stop.abort(new AglError("AGL_CANCELLED", "The algorithm was stopped early."));
        throw stop.signal.reason;
      },
    };
  }

  /** Each later phase has streams of its own, or two phases of one algorithm would repeat each other. */
  #random(...labels: (string | number)[]): () => number {
    const index = this.state.ended.length;
    return randomStream(this.services.settings.seed, ...(index > 0 ? ["phase", index] : []), ...labels);
  }

  /** Tasks come without end, shuffled afresh for each pass. The count drawn is all that a resume needs. */
  #draw(): unknown {
    const { train } = this.#phase;
    if (train.length === 0) {
      throw new AglError("AGL_INVALID_OPTION", "There are no training tasks. Set `train` to a task file or an array.");
    }
    const pass = Math.floor(this.state.drawn / train.length);
    if (pass !== this.#order.pass) this.#order = { pass, tasks: shuffled(train, this.#random("order", pass)) };
    return this.#order.tasks[this.state.drawn++ % train.length];
  }

  #launch(task: unknown, options: LaunchOptions = {}): Group<unknown> {
    const { rollouts, settings, monitor } = this.services;
    const { step } = this.state;
    const index = this.#open.launches++;
    const slot = { step, name: `g${index}`, seed: deriveSeed(settings.seed, "rollout", step, index) };
    const { mode = "train" } = options;
    monitor.enter("collecting");
    const group = rollouts.launch(task, slot, { ...options, resources: this.#overlay(options.resources) });
    if (mode === "train" && this.#phase.algorithm.learns !== false) group.results.then(this.#count, () => {});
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
    const { saveEvery, keepRollouts = this.folder ? 10_000 : 1000 } = services.settings;
    const { name, steps, valEvery } = this.#phase;
    services.monitor.checkFailures();
    const { outcomes, started } = this.#open;
    const metrics = { ...metricsOf("train", outcomes), ...given, "time/step": (performance.now() - started) / 1000 };
    state.step++;
    this.#open = openStep();

    const isLast = this.#step === steps;
    const validates = this.tasks.val.length > 0 && (isLast || this.#step % valEvery === 0);
    // A checkpoint holds the learner's weights, so the weights that are scored must be those.
    if (validates || isLast) await this.#publishIfBehind();
    await this.#log({
      ...(name !== null && { phase: state.ended.length }),
      ...metrics,
      ...(validates && (await this.#validateStep())),
    });
    const isDue = isLast || state.step % saveEvery === 0 || state.best?.step === state.step;
    if (isDue && !services.gate.unpublished) await this.#save();
    const validations = [state.before, state.best, state.latest, ...state.ended].flatMap((each) => each?.step ?? []);
    await services.rollouts.prune(keepRollouts, validations);
    this.#open.started = performance.now();
  }

  async #publishIfBehind(): Promise<void> {
    if (this.services.gate.unpublished) await this.services.policy?.publish();
  }

  async #validateStep(): Promise<Metrics> {
    const { services, state } = this;
    const { step, resources } = state;
    const scoring = await validate(services, this.tasks.val, { mode: "val", name: "val", step, resources });
    return noteValidation(state, scoring, services.settings, this.#phase.name !== null);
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
