// A run is a list of phases, each an algorithm with its tasks. Most runs have one, and `sequence()` makes more.
import { isDeepStrictEqual } from "node:util";
import type { RunRecord } from "@agl/runs";
import { describePlugin, type TrainerState } from "@agl/runs/internal";
import { AglError, type Algorithm, isObject, type JsonObject, type Plan, parseOptions } from "@agl/types";
import { mergeOptions } from "@agl/types/internal";
import { z } from "zod";
import { having, noAgent, noPolicy, type Settings } from "../config.js";
import type { TaskSource } from "../tasks/load.js";
import { hashTask, type TaskSets } from "./record.js";

const phaseSchema = z.strictObject({
  algorithm: having<Algorithm>("run", "an algorithm, such as grpo()")
    .refine((algorithm) => !isSequence(algorithm), "a sequence cannot hold another. List all the phases in one")
    .refine((algorithm) => algorithm?.learns !== false, "it learns nothing, and each phase is scored anyway"),
  train: z.custom<TaskSource<unknown>>().optional().describe("The phase's own tasks. Unset, the config's."),
  valEvery: z.int().min(1).optional().describe("Unset, the config's. A phase's last step is always validated."),
  name: z
    .string()
    .regex(/^[\w-]+$/, "expected letters, digits, _ and -")
    .optional()
    .describe("For the log and for `--set algorithm.NAME.option=…`. Unset, the algorithm's."),
});
export interface PhaseOptions<Task> extends Omit<z.input<typeof phaseSchema>, "algorithm" | "train"> {
  algorithm: Algorithm<Task>;
  train?: TaskSource<Task>;
}
type NamedPhase = PhaseOptions<unknown> & { name: string };

/**
 * Runs algorithms one after another, as the phases of one run. Each starts from the last one's final weights, with a
 * fresh optimizer, and takes those weights as its reference for KL.
 *
 * @example sequence(sft({ from: "chats.jsonl" }), { algorithm: grpo(), train: "harder.jsonl" })
 */
export function sequence<Task>(...given: (Algorithm<Task> | PhaseOptions<Task>)[]): Algorithm<Task> {
  if (given.length === 0)
    throw new AglError("AGL_INVALID_OPTION", "sequence() is empty. Give it an algorithm or more.");
  const phases: NamedPhase[] = [];
  for (const [index, entry] of given.entries()) {
    const options = isObject(entry) && !("run" in entry) ? entry : { algorithm: entry };
    const phase = parseOptions(`sequence(), phase ${index + 1}`, phaseSchema, options);
    const { name = phase.algorithm.name } = phase;
    phases.push({ ...phase, name: phases.some((other) => other.name === name) ? `${name}-${index + 1}` : name });
  }
  return new Sequence(phases);
}

/** A class, so that a wrapper which spreads it loses `phases` and is refused by `run`, in place of being ignored. */
class Sequence implements Algorithm {
  readonly name = "sequence";
  readonly options: JsonObject;
  readonly #phases: NamedPhase[];

  constructor(phases: NamedPhase[]) {
    this.#phases = phases;
    this.options = Object.fromEntries(phases.map(({ name, algorithm }) => [name, algorithm.options ?? {}]));
  }

  get phases(): NamedPhase[] {
    return this.#phases;
  }

  /** An override under a phase's name goes to that phase, and any other to the last. */
  with(overrides: JsonObject): this {
    const others = Object.entries(overrides).filter(([key]) => !Object.hasOwn(this.options, key));
    const phases = this.#phases.map((phase, index) => {
      const { name, algorithm } = phase;
      const unnamed = index === this.#phases.length - 1 && others.length > 0 ? Object.fromEntries(others) : undefined;
      const own = Object.hasOwn(overrides, name) ? mergeOptions(unnamed, overrides[name]) : unnamed;
      if (own === undefined) return phase;
      if (algorithm.with && isObject(own)) return { ...phase, algorithm: algorithm.with(own as JsonObject) };
      const reason = algorithm.with ? `it takes one option at a time, as in algorithm.${name}.steps=3` : "it has none";
      throw new AglError("AGL_INVALID_OPTION", `Cannot set the options of the phase ${name}: ${reason}.`);
    });
    return new Sequence(phases) as this;
  }

  async run(): Promise<void> {
    const problem = "A sequence() must be the config's own `algorithm`, and cannot run inside another.";
    throw new AglError("AGL_INVALID_OPTION", `${problem} Wrap its phases instead.`);
  }
}

/** Not `instanceof`, since a project may hold two copies of this package. */
const isSequence = (algorithm: Algorithm): algorithm is Sequence =>
  algorithm?.name === "sequence" && "phases" in algorithm;

/** A phase with its tasks read and its plan made. */
export interface Phase extends Plan {
  /** Null for the one phase of a run that is no sequence. */
  name: string | null;
  algorithm: Algorithm;
  train: readonly unknown[];
  valEvery: number;
}

/** Plans every phase before the first begins, so that bad input to the last is not found an hour later. */
export async function planPhases(
  algorithm: Algorithm,
  settings: Settings,
  { root, tasks, load }: { root: string; tasks: TaskSets; load(source: TaskSource<unknown>): Promise<unknown[]> },
): Promise<Phase[]> {
  const { agent, adapter, resources, llm, policy } = settings;
  if (!agent && tasks.val.length + tasks.test.length > 0) throw noAgent("to play the tasks of `val` or `test`");
  const phases: Phase[] = [];
  const given: (PhaseOptions<unknown> & { name?: string })[] = isSequence(algorithm)
    ? algorithm.phases
    : [{ algorithm }];
  for (const { name = null, algorithm, train: source, valEvery = settings.valEvery } of given) {
    const train = source === undefined ? tasks.train : withoutScored(await load(source), tasks, name, settings);
    const plan = (await algorithm.plan?.({ train, val: tasks.val, adapter, resources, llm, root })) ?? {};
    if (plan.needsPolicy && !policy) throw noPolicy();
    if (plan.needsAgent !== false && !agent) throw noAgent(`for ${algorithm.name}() to run`);
    phases.push({ ...plan, name, algorithm, train, valEvery, steps: plan.steps ?? algorithm.steps });
  }
  return phases;
}

/** A phase's own file may well hold the tasks that `val: 0.2` held out of the config's. */
function withoutScored(train: unknown[], { val, test }: TaskSets, name: string | null, { logger }: Settings) {
  const scored = new Set([...val, ...test].map(hashTask));
  const kept = train.filter((task) => !scored.has(hashTask(task)));
  const count = train.length - kept.length;
  if (count > 0) logger.info(`The phase ${name} leaves out ${count} of its tasks, as the run is scored on them.`);
  return kept;
}

/** The run's length and phases, for its record. A phase that has ended counts the steps that it really took. */
export function outlineOf(phases: Phase[], { ended }: TrainerState): Pick<RunRecord, "steps" | "phases"> {
  const starts = [0, ...ended.map(({ step }) => step)];
  const toCome = phases.slice(ended.length).reduce((total, { steps = Number.NaN }) => total + steps, 0);
  const described = phases.flatMap(({ name, algorithm, steps = null }, index) =>
    name === null ? [] : { name, algorithm: describePlugin(algorithm), steps, start: starts[index] ?? null },
  );
  return {
    steps: Number.isNaN(toCome) ? null : (starts.at(-1) ?? 0) + toCome,
    phases: described.length > 0 ? described : undefined,
  };
}

/** A resume may change or add phases to come, and lengthen the one under way. It cannot change what has happened. */
export function checkSamePhases(before: RunRecord, now: Phase[], { step, ended }: TrainerState): void {
  if (step === 0 || (!before.phases && now[0]?.name === null)) return;
  const begun = before.phases?.slice(0, ended.length + 1) ?? [{ algorithm: before.algorithm, steps: null }];
  for (const [index, { algorithm, steps }] of begun.entries()) {
    const isOver = index < ended.length;
    const phase = now[index];
    // With the same options, another length comes from data that has grown since, such as a recording.
    const isAsLong =
      steps === (phase?.steps ?? null) || isDeepStrictEqual(algorithm?.options, phase?.algorithm.options);
    if (algorithm?.name === phase?.algorithm.name && (!isOver || isAsLong)) continue;
    const was = `Phase ${index + 1} of the run was ${algorithm?.name}${isOver && steps ? `, of ${steps} steps` : ""}`;
    const remedy = "Set that back to resume, or start a new run with another --out.";
    throw new AglError("AGL_CONFLICT", `${was}, and has ${isOver ? "ended" : "begun"}. ${remedy}`);
  }
}
