import { isScore } from "@agl/runs/internal";
import {
  type Adapter,
  type Agent,
  AglError,
  type Algorithm,
  isObject,
  type Json,
  type Logger,
  type Metrics,
  type PolicyPlugin,
  parseOptions,
  type RewardFunction,
  type Rollout,
  type Span,
  type Store,
  type Tracer,
  type Tracker,
  type Triplet,
} from "@agl/types";
import { isLlmResource, redact, resourcesSchema } from "@agl/types/internal";
import { z } from "zod";
import type { TaskSources } from "./tasks/load.js";

// Schemas for options that are code, not data. But for a logger, they pass the value through untouched.

export const aFunction = <T>() => z.custom<T>((value) => typeof value === "function", "expected a function");

export const having = <T>(method: keyof T & string, example: string) =>
  z.custom<T>((value) => typeof Object(value)[method] === "function", `expected ${example}`);

export const loggerSchema = z
  .custom<Logger>(
    (value) => ["debug", "info", "warn", "error"].every((level) => typeof Object(value)[level] === "function"),
    "expected an object with `debug`, `info`, `warn` and `error` methods, such as `console`",
  )
  .prefault(() => ({ debug() {}, info: console.info, warn: console.warn, error: console.error }))
  .transform(withoutSecrets);

function withoutSecrets(logger: Logger): Logger {
  const at =
    (level: keyof Logger) =>
    (...parts: unknown[]) =>
      logger[level](...parts.map((part) => (typeof part === "string" ? redact(part) : part)));
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

export interface HookEvent {
  rollout: Rollout;
  tracer: Tracer;
}

const hook = <Event>() => aFunction<(event: Event) => unknown>().optional();
const hookShape = {
  onRolloutStart: hook<HookEvent>(),
  /** Spans started from here to `onTraceEnd` are traced. */
  onTraceStart: hook<HookEvent>(),
  /** Skipped when the agent throws. */
  onTraceEnd: hook<HookEvent>(),
  onRolloutEnd: hook<HookEvent & { spans: Span[] }>(),
};
const plainHooks = z.strictObject(hookShape);
export type Hooks = z.input<typeof plainHooks>;

// A class instance is kept whole, since its methods may need its other fields.
const hooksInstance = z.custom<Hooks>(
  (value) => value?.constructor !== Object && Object.keys(hookShape).some((name) => name in Object(value)),
);
const oneSetOfHooks = z.union([hooksInstance, plainHooks]);

export const hooksSchema = z
  .union([oneSetOfHooks, z.array(oneSetOfHooks)])
  .default([])
  .transform((hooks) => [hooks].flat());

export type Activity = "loading" | "checking" | "collecting" | "updating" | "validating" | "saving";

/** What `onEvent` receives. Later releases may add types and fields. */
export type TrainerEvent =
  | { type: "download"; file: string; bytes: number; totalBytes: number }
  /** `step` is above 0 after a resume, and `steps` is null when the algorithm does not say. */
  | {
      type: "start";
      runId: string;
      step: number;
      steps: number | null;
      model: string | null;
      train: number;
      val: number;
    }
  /** A phase of a `sequence()` begins or resumes. `index` counts from 0. It will `end` at that step of the run's `steps`. */
  | { type: "algorithm"; name: string; index: number; count: number; end: number | null; steps: number | null }
  | { type: "phase"; phase: Activity }
  /** Counts the rollouts of the current phase. */
  | { type: "rollouts"; finished: number; total: number }
  /** `metrics` is the step's line of `metrics.jsonl`. A later event for the same step replaces it. */
  | { type: "step"; step: number; metrics: Metrics };

const hostedModelSchema = z.strictObject({
  baseURL: z.url({ protocol: /^https?$/, error: "expected a URL that starts with http:// or https://" }),
  apiKey: z.string().optional(),
  model: z.string().min(1),
});

const scoreSchema = z.number().refine(isScore, "expected a number within ±2⁵³");

const keylessResources = resourcesSchema.refine(
  (resources) => !Object.values(resources).some((resource) => isLlmResource(resource) && resource.apiKey),
  "resources are stored, so they cannot hold an `apiKey`. Give that model as `llm`, whose key stays in the gateway",
);

const settingsSchema = z.strictObject({
  policy: having<PolicyPlugin>("open", "a policy, such as onnxPolicy({ model })")
    .optional()
    .describe("The model to train."),
  llm: hostedModelSchema.optional().describe("A hosted model in place of `policy`. It is not trained."),
  store: having<Store>("enqueue", "a store, such as sqliteStore(path)")
    .optional()
    .describe("Unset, the run's SQLite file, or memory when there is no run folder."),
  tracer: having<Tracer>("run", "a tracer, such as otelTracer()").optional().describe("Unset, `otelTracer()`."),
  adapter: z
    .union([
      having<Adapter<unknown>>("adapt", "an adapter"),
      z.strictObject({ agentMatch: z.union([z.string(), z.instanceof(RegExp)]).nullish() }),
    ])
    .default({})
    .describe("Turns spans into triplets. `agentMatch` chooses the roles to train."),
  resources: keylessResources.default({}).describe("Prompts and other JSON that agents read from `ctx.resources`."),
  gateway: z
    .strictObject({
      host: z.string().optional().describe("Where the model endpoint listens. Unset, 127.0.0.1."),
      port: z.int().min(0).max(65_535).optional().describe("Unset, any free port."),
      publicUrl: z.url().optional().describe("The gateway's address as runners on other machines see it."),
    })
    .default({}),

  concurrency: z.int().min(0).default(64).describe("Rollouts at once in this process; 0 leaves all to other runners."),
  seed: z.int().default(0).describe("Fixes the order of tasks, sampling and the initial adapter."),
  valEvery: z.int().min(1).default(10).describe("Steps between validations. The last step is always validated."),
  valTemperature: z
    .number()
    .min(0)
    .optional()
    .describe(
      "For calls that set none, in validation, test, serving and exports. Unset, 0, or 1 with several `valSamples`, or a hosted `llm`'s own.",
    ),
  valSamples: z
    .int()
    .min(1)
    .default(1)
    .describe("Rollouts for each validation or test task. Above 1, pass@k is logged."),
  passReward: scoreSchema.default(1).describe("The least reward that counts as a pass."),
  valMissingReward: scoreSchema
    .optional()
    .describe("Stands in for a missing reward in the validation mean, and never in a gain. Unset, it is left out."),
  best: z
    .strictObject({
      metric: z
        .string()
        .startsWith("val/", "expected a validation metric, such as val/agent/turns")
        .default("val/reward")
        .describe("Chooses the best checkpoint, and is what `earlyStopping` watches."),
      goal: z.enum(["max", "min"]).default("max").describe("Whether higher or lower is better."),
    })
    .prefault({}),
  earlyStopping: z
    .strictObject({
      patience: z.int().min(1).describe("Ends the run, or its phase, after so many validations in a row with no gain."),
      minGain: z.number().min(0).default(0).describe("A gain must be larger than this to count."),
    })
    .optional(),
  saveEvery: z.int().min(1).default(1).describe("Steps between checkpoints. The best and last steps are always saved."),
  keepCheckpoints: z
    .int()
    .min(1)
    .default(2)
    .describe("How many of the latest checkpoints stay, beside the best and the last of each phase."),
  keepRollouts: z
    .int()
    .min(0)
    .optional()
    .describe(
      "Past rollouts kept, beside the first, best and latest validation: 10,000 with a run folder, else 1,000.",
    ),
  rolloutTimeoutSeconds: z
    .number()
    .positive()
    .default(1800)
    .describe("Also for each reward function. Time in which an update holds the model does not count."),
  rewardMode: z.enum(["final", "stepSum"]).default("final").describe("Whether the last reward counts, or their sum."),
  overflowReward: scoreSchema
    .optional()
    .describe("For a rollout that fails by outgrowing the context. Unset, it has no reward, like any failure."),
  verify: z
    .strictObject({ minGain: z.number().min(0) })
    .optional()
    .describe("Makes the config a profile for `agl verify`."),

  hooks: hooksSchema.describe("Functions that run around each rollout."),
  logger: loggerSchema.describe("Unset, the terminal."),
  trackers: z
    .array(having<Tracker>("open", "a tracker, such as tensorboard()"))
    .default([])
    .describe("Where else the metrics of training go, such as `[tensorboard()]`."),
  onEvent: aFunction<(event: TrainerEvent) => unknown>()
    .optional()
    .describe("Receives what the progress display does."),
});

export const imageKeys = z.array(z.string()).readonly().optional();

const rewardFunction = aFunction<RewardFunction<unknown>>();
const configSchema = settingsSchema
  .extend({
    agent: aFunction<Agent<unknown>>()
      .optional()
      .describe("Plays one task, and gives its reward. Learning from data needs one only to be scored."),
    algorithm: having<Algorithm>("run", "an algorithm, such as grpo()").optional(),
    rewards: z
      .record(
        z.string(),
        z.preprocess(
          (entry) => (isObject(entry) ? entry : { fn: entry }),
          z.strictObject({ fn: rewardFunction, weight: scoreSchema.default(1) }),
        ),
      )
      .default({})
      .describe("By name, a function of a finished group or `{ fn, weight }`. They add to the agent's own reward."),
    // `loadTasks` checks these four.
    train: z
      .custom<TaskSources<unknown>["train"]>()
      .optional()
      .describe("A task file's path, an array, or a function that returns one."),
    val: z.custom<TaskSources<unknown>["val"]>().optional().describe("The same, or a share of `train` such as 0.2."),
    test: z
      .custom<TaskSources<unknown>["test"]>()
      .optional()
      .describe("The same as `train`. It is scored once, at the end."),
    task: z
      .custom<TaskSources<unknown>["task"]>()
      .optional()
      .describe("A Standard Schema that checks and converts each task."),
    images: imageKeys.describe("The keys of a task that hold an image's path, or a list of them."),
  })
  .refine(
    ({ policy, llm }) => !(policy && llm),
    "set `policy` to train a model or `llm` to use a hosted one, not both",
  );

/** The keys of a config file, all of which a `Trainer` takes too. */
export type TrainerOptions<Task> = z.input<typeof settingsSchema> &
  TaskSources<Task> & {
    agent?: Agent<Task>;
    algorithm?: Algorithm<Task>;
    /** Functions of a finished group, summed with the agent's own reward and logged by name. */
    rewards?: Record<string, RewardFunction<Task> | { fn: RewardFunction<Task>; weight?: number }>;
  };
export type Config<Task = unknown> = TrainerOptions<Task>;

/** A checked config, with every default filled in. */
export type Settings = Omit<z.output<typeof configSchema>, "adapter"> & { adapter: Adapter<Triplet[]>; logger: Logger };

export function parseConfig(options: unknown) {
  const config = parseOptions("Config", configSchema, options);
  // A hosted model is scored as its provider will serve it, and some providers refuse any temperature.
  // Several samples at a temperature of 0 would all be the same.
  const { llm, valSamples, valTemperature = llm ? undefined : Number(valSamples > 1) } = config;
  return { ...config, valTemperature };
}

export const checkResources = (resources: unknown) => parseOptions("Resources", keylessResources, resources);

export function noPolicy(): AglError {
  const remedy = "Set `policy`, such as onnxPolicy({ model }); a hosted `llm` can only be evaluated or prompted.";
  return new AglError("AGL_INVALID_OPTION", `This algorithm needs a model that it can train. ${remedy}`);
}

export const noAgent = (purpose: string) =>
  new AglError(
    "AGL_INVALID_OPTION",
    `There is no \`agent\` ${purpose}. Give a function (task, ctx) that returns a reward.`,
  );

/** Gives an agent's `ctx` its type. */
export function defineAgent<Task>(agent: Agent<Task>): Agent<Task> {
  return agent;
}

type ConfigFactory<Task, Params> = (input: { params: Params }) => Config<Task> | Promise<Config<Task>>;

/** Gives a config file its types. A function receives what `--set params.x=y` sets. */
export function defineConfig<Task>(config: Config<Task>): Config<Task>;
export function defineConfig<Task, Params = Record<string, Json | undefined>>(
  config: ConfigFactory<Task, Params>,
): ConfigFactory<Task, Params>;
export function defineConfig(config: unknown): unknown {
  return config;
}
