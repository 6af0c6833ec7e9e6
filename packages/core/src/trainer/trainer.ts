import { type TripletAdapter, tripletAdapter } from "@agl/adapter-triplet";
import { baseline } from "@agl/algo-baseline";
import { readRun } from "@agl/runs";
import {
  checkSameBase,
  checkSameRun,
  type Glimpse,
  originSchema,
  RunFolder,
  readCheckpoint,
  runOf,
  type TrainerState,
  type Validation,
  whyIncomparable,
} from "@agl/runs/internal";
import {
  type Agent,
  AglError,
  type Algorithm,
  type Evaluation,
  failureOf,
  type Metrics,
  type Policy,
  parseOptions,
  type RolloutResult,
} from "@agl/types";
import { redact, rememberSecrets } from "@agl/types/internal";
import { z } from "zod";
import { imageKeys, noAgent, parseConfig, type Settings, type TrainerOptions } from "../config.js";
import { loadTasks, type TaskSource, type TaskSources } from "../tasks/load.js";
import { Loop } from "./loop.js";
import { checkSamePhases, outlineOf, type Phase, planPhases } from "./phases.js";
import { WiringCheck } from "./preflight.js";
import { describeRun, digestSets, firstOf, hashTask, holdOutAgain, newRunId, recall, type TaskSets } from "./record.js";
import { type Services, withServices } from "./services.js";
import { withTrackers } from "./tracking.js";
import { validate } from "./validation.js";

const fitSchema = z.strictObject({
  ...{ train: z.any().optional(), val: z.any().optional(), test: z.any().optional(), task: z.any().optional() },
  images: imageKeys,
  out: z.string().optional().describe("The run folder. Without one, nothing is written."),
  limit: z.int().min(1).optional().describe("Uses only the first so many tasks of each set."),
  root: z.string().default(() => process.cwd()),
  signal: z.instanceof(AbortSignal).optional(),
  origin: originSchema.nullable().default(null).describe("The config file and overrides, for `run.json`."),
  resume: z.boolean().default(false).describe("Continues the run in `out`, or starts it if there is none yet."),
});
const devSchema = fitSchema.extend({
  onResult: z.custom<(result: RolloutResult) => void>((value) => typeof value === "function").optional(),
  quiet: z.boolean().default(false).describe("Leaves out the log of each rollout's spans."),
});
const evaluateSchema = fitSchema.extend({
  run: z.string().optional().describe("A run folder, whose best checkpoint is scored, or one of its checkpoints."),
  samples: z.int().min(1).optional().describe("Replaces the config's `valSamples`."),
  split: z.enum(["val", "test"]).default("val"),
});

type WithTasks<Schema extends z.ZodType, Task> = Omit<z.input<Schema>, keyof TaskSources<Task>> & TaskSources<Task>;
export type FitOptions<Task> = WithTasks<typeof fitSchema, Task>;
type DevOptions<Task> = WithTasks<typeof devSchema, Task>;
export type EvaluateOptions<Task> = WithTasks<typeof evaluateSchema, Task>;

/** An evaluation, with the step whose weights it scored and its `val/…` or `test/…` metrics. */
export type Score = Evaluation & { step: number; metrics: Metrics };

export interface RunSummary {
  runId: string;
  steps: number;
  /** These three are null without validation tasks. */
  before: Score | null;
  after: Score | null;
  /** What `agl serve` and `agl export` take. Its step is 0 when training made the model worse. */
  best: Score | null;
  /** Of the best checkpoint, or of the last step when there is no run folder. */
  test: Score | null;
  /** Of a `sequence()`: the run's steps when each phase began and ended, and its last validation. */
  phases: { name: string; start: number; end: number; score: Score | null }[];
  /** The validation task, among the first few, whose reward rose most from the start to the best step. */
  example: { prompt: string; before: Answer; after: Answer } | null;
}
type Answer = Omit<Glimpse, "prompt">;

export interface DryRun {
  runId: string;
  /** Why training would not start with this agent, or null if it would. */
  problem: string | null;
}

/** Plays each task once, and logs nothing. */
const PLAY_ALL: Algorithm = {
  name: "dev",
  learns: false,
  async run(ctx) {
    const play = (mode: "train" | "val") => ctx[mode].map((task) => ctx.launch(task, { mode, copies: 1 }).results);
    await Promise.all([...play("train"), ...play("val")]);
  },
};

/** Runs an algorithm against an agent, and owns all around it: start and stop, validation, checkpoints and resume. */
export class Trainer {
  readonly adapter: Settings["adapter"] & Partial<Pick<TripletAdapter, "agentMatch">>;
  readonly #settings: Settings;
  readonly #options: object;

  // biome-ignore lint/suspicious/noExplicitAny: the type of a task is not known until `fit`.
  constructor(options: TrainerOptions<any> = {}) {
    const { adapter, ...config } = parseConfig(options);
    rememberSecrets({ llm: config.llm });
    this.adapter = "adapt" in adapter ? (adapter as Settings["adapter"]) : tripletAdapter(adapter);
    this.#settings = { ...config, adapter: this.adapter };
    this.#options = options;
  }

  /** Trains. An agent or tasks given here replace the config's. */
  async fit<Task>(agent?: Agent<Task>, options: FitOptions<Task> = {}): Promise<RunSummary> {
    const { algorithm } = this.#settings;
    if (algorithm) return this.#run(agent, algorithm, parseOptions("fit()", fitSchema, options));
    throw new AglError("AGL_INVALID_OPTION", "There is no `algorithm` to train with. Set one, such as grpo().");
  }

  /** A dry run that logs each rollout and learns nothing. It uses the config's algorithm only if that does the same. */
  async dev<Task>(agent?: Agent<Task>, options: DevOptions<Task> = {}): Promise<DryRun> {
    const { onResult, quiet, ...given } = parseOptions("dev()", devSchema, options);
    const { algorithm } = this.#settings;
    if (!this.#settingsWith(agent).agent) throw noAgent("to try");
    const wiring = new WiringCheck(this.#settings, { trains: true });
    const dry = algorithm?.learns === false ? algorithm : quiet ? PLAY_ALL : baseline();
    const { runId } = await this.#run(agent, dry, given, (result) => {
      wiring.see(result);
      onResult?.(result);
    });
    return { runId, problem: wiring.problem };
  }

  /** Scores the model on the validation tasks: as it comes, or with the best checkpoint of `run`. */
  async evaluate<Task>(agent?: Agent<Task>, options: EvaluateOptions<Task> = {}): Promise<Score> {
    const given = parseOptions("evaluate()", evaluateSchema, options);
    const { run, split, root, signal, origin, limit, samples = this.#settings.valSamples } = given;
    const { valSamples, valTemperature } = parseConfig({ ...this.#options, valSamples: samples });
    const settings = { ...this.#settingsWith(agent), algorithm: undefined, valSamples, valTemperature };
    if (!settings.agent) throw noAgent("to score the model with");
    const log = settings.logger;
    const loaded = await this.#load(given);
    const trained = run === undefined ? null : await recall(runOf(run), await readRun(runOf(run)), settings.store);
    const tasks = firstOf(holdOutAgain(loaded, trained), limit)[split];
    if (tasks.length === 0) throw new AglError("AGL_INVALID_OPTION", `There are no tasks to score. Set \`${split}\`.`);
    const checkpoint = run === undefined ? null : await readCheckpoint(run, log);
    if (trained && checkpoint) checkSameBase(trained.record, settings.policy, checkpoint.dir);
    const { step, resources } = checkpoint?.state ?? { step: 0, resources: settings.resources };
    const wiring = new WiringCheck(settings, { trains: false });
    async function restore(policy: Policy | null) {
      if (checkpoint) await policy?.load(checkpoint.dir);
      return checkpoint;
    }

    return inFolder(given, (folder) => {
      const previous = folder?.previous;
      const record = describeRun(previous?.id ?? newRunId(), settings, {
        origin,
        tasks: digestSets({ train: [], val: [], test: [], [split]: tasks }),
        evaluation: { run: trained?.record.id, step, baseURL: settings.llm && redact(settings.llm.baseURL) },
      });
      if (previous) checkSameRun(previous, record);
      const caveat = trained && split === "val" && limit === undefined && whyIncomparable(trained.record, record);
      if (caveat) log.warn(caveat);
      const parts = { runId: record.id, settings, root, signal, restore };

      return withServices({ ...parts, resuming: Boolean(previous), onResult: wiring.see }, async (services) => {
        await folder?.writeRecord(record);
        const score = scoreOf(await validate(services, tasks, { mode: split, name: split, step, resources }));
        wiring.conclude();
        await folder?.rewindMetrics(-1);
        await folder?.appendMetrics({ step, ...score.metrics });
        return score;
      });
    });
  }

  async #run<Task>(
    agent: Agent<Task> | undefined,
    algorithm: Algorithm,
    given: z.output<typeof fitSchema>,
    onResult?: (result: RolloutResult) => void,
  ): Promise<RunSummary> {
    const { root, signal, origin, limit } = given;
    const settings = { ...this.#settingsWith(agent), algorithm };
    const { logger: log, store } = settings;
    const { task = settings.task, images = settings.images } = given;
    const load = async (train: TaskSource<unknown>) =>
      (await loadTasks({ train, task, images }, { root, log })).train.slice(0, limit);
    const loaded = await this.#load(given);

    return inFolder(given, async (folder) => {
      const earlier = folder?.previous ? await recall(folder.dir, folder.previous, store) : null;
      const previous = earlier?.record;
      const tasks = firstOf(holdOutAgain(loaded, earlier), limit);
      if (settings.earlyStopping && algorithm.learns !== false && tasks.val.length === 0) {
        throw new AglError("AGL_INVALID_OPTION", "`earlyStopping` goes by validation, and has no tasks. Set `val`.");
      }
      const phases = await planPhases(algorithm, settings, { root, tasks, load });
      const record = describeRun(previous?.id ?? newRunId(), settings, {
        origin,
        tasks: folder ? digestSets(tasks) : undefined,
      });
      const changes = previous && checkSameRun(previous, record);
      if (changes) log.info(changes);
      const restore = async (policy: Policy | null) => (await folder?.checkpoints.restore(policy, log)) ?? null;
      const options = { runId: record.id, root, signal, restore };

      return withTrackers({ settings, record, folder, root, signal }, (settings) =>
        withServices({ ...options, settings, resuming: Boolean(previous), onResult }, async (services) => {
          const state = services.checkpoint?.state ?? firstState(settings);
          if (previous) checkSamePhases(previous, phases, state);
          const outline = outlineOf(phases, state);
          announce(services, state.step, outline.steps ?? null, { ...tasks, train: phases.at(-1)?.train ?? [] });
          const loop = new Loop(services, phases, tasks, folder, state);
          await loop.checkAgent();
          await folder?.writeRecord({ ...record, ...outline }, tasks.share ? tasks.val.map(hashTask) : undefined);
          return summarise(record.id, phases, state, await loop.run());
        }),
      );
    });
  }

  #settingsWith(agent: unknown = this.#settings.agent): Settings {
    if (agent !== undefined && typeof agent !== "function") throw noAgent("in the first argument");
    return { ...this.#settings, agent: agent as Settings["agent"] };
  }

  async #load(given: z.output<typeof fitSchema>): Promise<TaskSets> {
    const config = this.#settings;
    const { train = config.train, val = config.val, test = config.test, task = config.task, root } = given;
    const { images = config.images } = given;
    const sets = await loadTasks({ train, val, test, task, images }, { root, log: config.logger });
    return { ...sets, share: typeof val === "number" ? val : undefined };
  }
}

async function inFolder<T>(
  { out, resume, signal }: z.output<typeof fitSchema>,
  work: (folder: RunFolder | null) => Promise<T>,
) {
  if (resume && out === undefined) throw new AglError("AGL_INVALID_OPTION", "`resume` needs `out`, the run's folder.");
  const folder = out === undefined ? null : await RunFolder.open(out, resume);
  try {
    const result = await work(folder);
    await folder?.close({ status: "finished" });
    return result;
  } catch (error) {
    await folder?.close(
      signal?.aborted ? { status: "stopped" } : { status: "failed", error: failureOf(error).message },
    );
    throw error;
  }
}

function firstState({ resources }: Settings): TrainerState {
  return { step: 0, drawn: 0, resources, persisted: {}, before: null, latest: null, best: null, ended: [] };
}

function announce(
  { monitor, runId, settings, policy }: Services,
  step: number,
  steps: number | null,
  { train, val }: TaskSets,
): void {
  const model = policy?.info.model ?? settings.llm?.model ?? null;
  monitor.emit({ type: "start", runId, step, steps, model, train: train.length, val: val.length });
}

function summarise(runId: string, phases: Phase[], state: TrainerState, test: Validation | null): RunSummary {
  const { step, before, latest, best } = state;
  const ends = [...state.ended, { step, score: latest }];
  const [start, end] = [before?.glimpses ?? [], best?.step ? best.glimpses : []];
  const pairs = start.flatMap(({ prompt, ...before }, index) => {
    const after = end[index];
    if (!after || before.reward === null || after.reward === null) return [];
    return { prompt, before, after: { replies: after.replies, reward: after.reward } };
  });
  const gain = ({ before, after }: (typeof pairs)[number]) => Number(after.reward) - Number(before.reward);
  return {
    runId,
    steps: step,
    before: before && scoreOf(before),
    after: latest && scoreOf(latest),
    best: best && scoreOf(best),
    test: test && scoreOf(test),
    phases: ends.flatMap(({ step: end, score }, index) => {
      const [name, start] = [phases[index]?.name, ends[index - 1]?.step ?? 0];
      return name ? { name, start, end, score: score && scoreOf(score) } : [];
    }),
    example: pairs.toSorted((a, b) => gain(b) - gain(a))[0] ?? null,
  };
}

function scoreOf({ step, mean, interval, count, missing, metrics }: Validation): Score {
  return { step, mean, interval, count, missing, metrics };
}
