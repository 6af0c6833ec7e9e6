import { existsSync } from "node:fs";
import { mkdir, readdir, rename, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { AglError, jsonObjectSchema, type Logger, type Policy } from "@agl/types";
import { resourcesSchema } from "@agl/types/internal";
import { z } from "zod";
import { FORMAT, flush, readRecord, replaceFile, toJson, writing } from "./files.js";
import { marksSchema, validationSchema } from "./validation.js";

const STATE = "trainer.json";

const stateSchema = z.object({
  step: z.int(),
  /** Training tasks that the present phase has drawn. */
  drawn: z.int(),
  resources: resourcesSchema,
  /** What the algorithm gave to `ctx.persist`, by key. */
  persisted: jsonObjectSchema,
  before: validationSchema.nullable(),
  /** Those of `before`, with which each later validation is paired. */
  firstMarks: marksSchema.optional(),
  latest: validationSchema.nullable(),
  /** Step 0 is a candidate too. Its checkpoint is never pruned. */
  best: validationSchema.nullable(),
  bestMarks: marksSchema.optional(),
  latestMarks: marksSchema.optional(),
  /** The phases of a sequence that have ended. The checkpoints of their last steps are never pruned. */
  ended: z.array(z.object({ step: z.int(), score: validationSchema.nullable() })).default([]),
  /** Those with which the present phase began, if it is not the first. */
  phaseMarks: marksSchema.optional(),
  /** For early stopping: the metrics of the last validation that gained, and the number of validations since. */
  plateau: z.object({ metrics: validationSchema.shape.metrics, length: z.int() }).optional(),
});
export type TrainerState = z.output<typeof stateSchema>;

export interface Checkpoint {
  /** Holds the policy's files beside the Trainer's. */
  dir: string;
  state: TrainerState;
}

/** A run's best checkpoint, or the folder itself if it holds no run. */
export async function findCheckpoint(dir: string, log?: Logger): Promise<string> {
  return existsSync(join(dir, "run.json")) ? (await new Checkpoints(dir).best(log)).dir : dir;
}

/** The run that a folder stands for: the one that it is a checkpoint of, or else itself. */
export const runOf = (dir: string) => (existsSync(join(dir, STATE)) ? resolve(dir, "../..") : dir);

/** The checkpoint that a folder is, or the best of the run that it holds. */
export async function readCheckpoint(dir: string, log?: Logger): Promise<Checkpoint> {
  if (runOf(dir) === dir) return new Checkpoints(dir).best(log);
  return { dir: resolve(dir), state: await readRecord(join(dir, STATE), stateSchema) };
}

/** The `checkpoints/` folder of a run. A checkpoint gets its name only once it is whole and on disk. */
export class Checkpoints {
  readonly #dir: string;

  /** `onLatest` is told the step of each checkpoint that becomes the latest. */
  constructor(
    private readonly runDir: string,
    private readonly onLatest: (step: number) => Promise<void> = async () => {},
  ) {
    this.#dir = resolve(runDir, "checkpoints");
  }

  /** Loads the latest sound checkpoint into `policy`. Damaged ones after it are set aside, and their steps run again. */
  async restore(policy: Pick<Policy, "load" | "restart"> | null, log: Logger): Promise<Checkpoint | null> {
    const checkpoint = await this.#latestSound(log, (dir) => policy?.load(dir));
    if (!checkpoint) return null;
    const { state } = checkpoint;
    const damaged = (await this.steps()).filter((step) => step > state.step).map((step) => this.pathOf(step));
    await writing(this.runDir, async () => {
      if (damaged.length > 0) await this.onLatest(state.step);
      for (const dir of damaged) await rename(dir, `${dir}.damaged-${Date.now()}`);
    });
    if (policy) await this.#restorePhase(checkpoint, policy, log);
    if (state.best && !existsSync(this.pathOf(state.best.step))) {
      log.warn(`The checkpoint of step ${state.best.step}, the best so far, is gone. The best is chosen anew.`);
      Object.assign(state, { best: null, bestMarks: undefined });
    }
    return checkpoint;
  }

  /** The one that did best in validation, or the latest of a run in which no trained step has been validated. */
  async best(log: Logger = console): Promise<Checkpoint> {
    const latest = await this.#latestSound(log);
    if (!latest?.state.step) {
      const problem = `The run in ${this.runDir} has no checkpoint: it never finished a step, or they have been moved.`;
      throw new AglError("AGL_NOT_FOUND", `${problem} Put them back, or continue it with \`agl train --resume\`.`);
    }
    const { best, latest: validated } = latest.state;
    if (!best || !validated?.step) return latest;
    if (best.step === 0)
      log.warn(`No step of ${this.runDir} did as well as its starting model, so this is that model.`);
    return this.#read(best.step);
  }

  async save(state: TrainerState, policy: Pick<Policy, "save"> | null, keep: number): Promise<void> {
    const dir = this.pathOf(state.step);
    const text = toJson({ format: FORMAT, ...state });
    await writing(this.runDir, async () => {
      if (existsSync(dir)) await replaceFile(join(dir, STATE), text);
      else await this.#create(dir, text, policy);
      await this.onLatest(state.step);
      const kept = [state.best, ...state.ended].map((each) => each?.step);
      const old = (await this.steps()).slice(0, -keep).filter((step) => !kept.includes(step));
      for (const step of old) await rm(this.pathOf(step), { recursive: true });
    });
  }

  async steps(): Promise<number[]> {
    const names = existsSync(this.#dir) ? await readdir(this.#dir) : [];
    const steps = names.flatMap((name) => name.match(/^step-(\d+)$/)?.[1] ?? []);
    return steps.map(Number).sort((a, b) => a - b);
  }

  pathOf(step: number): string {
    return join(this.#dir, `step-${String(step).padStart(6, "0")}`);
  }

  /** A later phase measures KL from the weights that it began with, which only the checkpoint of that step holds. */
  async #restorePhase({ dir, state }: Checkpoint, policy: Pick<Policy, "load" | "restart">, log: Logger) {
    const start = state.ended.at(-1)?.step;
    if (start === undefined) return;
    await policy.load(this.pathOf(start)).catch((error) => {
      if (!isDamage(error)) throw error;
      log.warn(`KL is now measured from step ${state.step}, not from the phase's start at ${start}: ${error.message}`);
    });
    await policy.restart?.();
    if (start < state.step) await policy.load(dir);
  }

  async #create(dir: string, state: string, policy: Pick<Policy, "save"> | null): Promise<void> {
    const draft = join(this.#dir, "partial");
    const discard = () => rm(draft, { recursive: true, force: true });
    await discard();
    try {
      await mkdir(draft, { recursive: true });
      await policy?.save(draft);
      await writeFile(join(draft, STATE), state);
      const entries = await readdir(draft, { recursive: true, withFileTypes: true });
      await Promise.all(
        entries.filter((entry) => entry.isFile()).map((file) => flush(join(file.parentPath, file.name))),
      );
      await rename(draft, dir);
    } finally {
      await discard();
    }
  }

  /** If none is sound, it throws what is wrong with the latest. */
  async #latestSound(log: Logger, load?: (dir: string) => unknown): Promise<Checkpoint | null> {
    const faults: AglError[] = [];
    for (const step of (await this.steps()).reverse()) {
      try {
        const checkpoint = await this.#read(step);
        await load?.(checkpoint.dir);
        for (const { message } of faults) log.warn(`Going back to step ${step}, past a damaged checkpoint: ${message}`);
        return checkpoint;
      } catch (error) {
        if (!isDamage(error)) throw error;
        faults.push(error);
      }
    }
    if (faults[0]) throw faults[0];
    return null;
  }

  async #read(step: number): Promise<Checkpoint> {
    const dir = this.pathOf(step);
    return { dir, state: await readRecord(join(dir, STATE), stateSchema) };
  }
}

/** Another base model or a newer format is no damage, and an earlier checkpoint would not help. */
const isDamage = (error: unknown): error is AglError =>
  AglError.is(error, "AGL_INVALID_INPUT") || AglError.is(error, "AGL_NOT_FOUND");
