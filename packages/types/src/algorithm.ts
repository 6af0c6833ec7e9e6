import type { Call } from "./call.js";
import type { Chat } from "./chat.js";
import type { Logger, Metrics, Tokens } from "./common.js";
import type { Json, JsonObject } from "./json.js";
import type { Plugin } from "./plugin.js";
import type { Policy, Sample } from "./policy.js";
import type { Resources } from "./resources.js";
import type { Mode, Rollout, Sampling } from "./rollout.js";
import type { Span } from "./span.js";
import type { Store } from "./store.js";

export interface Algorithm<Task = unknown> extends Plugin {
  /** For the progress bar. */
  readonly steps?: number;
  /** False for an algorithm that changes nothing, which needs no preflight, validation or checkpoints. */
  readonly learns?: boolean;
  /** Runs before a model loads or a rollout starts: the place to refuse bad input. */
  plan?(inputs: AlgorithmInputs<Task>): Promise<Plan>;
  run(ctx: AlgorithmContext<Task>): Promise<void>;
}

/** What an algorithm tells the Trainer before it runs. */
export interface Plan {
  /** Replaces the algorithm's `steps`, when their number depends on the data. */
  steps?: number;
  /** What it will launch training rollouts with, so that the preflight does the same. */
  sampling?: Sampling;
  /** Has a config with no `policy` refused before any rollout is paid for. */
  needsPolicy?: boolean;
  /** False for an algorithm that launches no rollouts, so that a config with nothing to score may have no `agent`. */
  needsAgent?: boolean;
  /** False lets the agent give no reward. */
  needsReward?: boolean;
}

/** What the config gives an algorithm. */
export interface AlgorithmInputs<Task = unknown> {
  readonly train: readonly Task[];
  readonly val: readonly Task[];
  readonly adapter: Adapter<Triplet[]>;
  readonly resources: Resources;
  /** The config's hosted model, for requests of the algorithm's own. Never store or log its key. */
  readonly llm?: { baseURL: string; apiKey?: string; model: string };
  /** The folder of the config, from which relative paths start. */
  readonly root: string;
}

export interface AlgorithmContext<Task = unknown> extends AlgorithmInputs<Task> {
  /** Steps that this algorithm has finished; above 0 after a resume. */
  readonly step: number;
  /** Those of the earlier phases of a `sequence()`. The run's own count is `stepsBefore + step`. */
  readonly stepsBefore: number;
  /** The config's: which of an agent's rewards count, and the least reward that is a pass. */
  readonly rewardMode: "final" | "stepSum";
  readonly passReward: number;
  /** The `runId` and `queue` of this run's rollouts. */
  readonly runId: string;
  /** Rollouts that this process has launched, with the Trainer's own checks and validations. */
  readonly launched: number;
  readonly store: Store;
  /** Behind the Trainer's gate. Reading it throws when none is configured. */
  readonly policy: Policy;
  readonly signal: AbortSignal;
  readonly log: Logger;
  /** The next training tasks: shuffled, endless and checkpointed. */
  draw(count: number): Task[];
  /** Numbers in [0, 1) that depend only on the run's seed and the labels. */
  random(...labels: (string | number)[]): () => number;
  launch(task: Task, options?: LaunchOptions): Group<Task>;
  /** Agents' model requests wait until `work` settles. */
  hold<T>(work: () => Promise<T>): Promise<T>;
  /** Rewrites chat requests before the model sees them, until the returned function is called. */
  intercept(rewrite: (chat: Chat, rollout: Rollout) => Promise<Chat>): () => void;
  /** Sets what is launched, validated and checkpointed from now on. */
  setResources(resources: Resources): Promise<void>;
  validate(options?: { tasks?: readonly Task[]; resources?: Resources }): Promise<Evaluation>;
  /** Puts state in every checkpoint. After a resume, `load` has run by the time this resolves. */
  persist<S extends Json>(
    key: string,
    state: { save(): S | Promise<S>; load(saved: S): void | Promise<void> },
  ): Promise<void>;
  /** Writes or replaces a file in the run folder, if there is one. */
  saveFile(name: string, text: string): Promise<void>;
  /** Logs the step, then validates and checkpoints when due. It throws to end an algorithm that `earlyStopping` stops. */
  endStep(metrics?: Metrics): Promise<void>;
}

export interface LaunchOptions {
  copies?: number;
  mode?: Mode;
  sampling?: Sampling;
  resources?: Resources;
  metadata?: JsonObject;
}

/** The rollouts launched together for one task. */
export interface Group<Task> {
  readonly id: string;
  readonly task: Task;
  /** In copy order. */
  readonly rolloutIds: readonly string[];
  /** Resolves once the rollouts are in the store. */
  readonly enqueued: Promise<void>;
  /** The oldest policy version among its calls so far. */
  readonly minVersion: number | null;
  /** In copy order, after the config's `rewards`. A failed rollout is a value, with a null reward. */
  readonly results: Promise<RolloutResult[]>;
  cancel(): Promise<void>;
}

export interface RolloutResult {
  rollout: Rollout;
  /** Those of the latest attempt, as are `calls`. */
  spans: Span[];
  calls: Call[];
  output: Json;
  /** Every reward that the agent reported, in order. */
  rewards: number[];
  /** The total to learn from. Null means missing, which is not the same as low. */
  reward: number | null;
}

export interface Evaluation {
  /** Over the tasks that have a reward. NaN when none has. */
  mean: number;
  /** A 95% confidence interval for the mean. */
  interval: [number, number];
  count: number;
  /** Rollouts with no reward, which are left out unless the config sets `valMissingReward`. */
  missing: number;
}

/** A pure function of one attempt's spans. */
export interface Adapter<T> {
  adapt(spans: readonly Span[]): T;
}

export interface Triplet {
  prompt: Tokens;
  response: Tokens;
  /** The sample's own, which makes a triplet a row that scores as it was sampled. */
  allowed?: Sample["allowed"];
  reward: number | null;
  /** Null when the triplet comes from another framework's spans. */
  call: Call | null;
}

/**
 * Scores a finished group, so that a judge may compare siblings. Null for every rollout means that the function does
 * not apply to the task. Null for some leaves those without a reward.
 */
export type RewardFunction<Task> = (group: {
  task: Task;
  mode: Mode;
  results: RolloutResult[];
}) => Score[] | Promise<Score[]>;
type Score = number | { value: number; reason?: string } | null;
