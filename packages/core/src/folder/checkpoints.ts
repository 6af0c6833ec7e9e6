import { existsSync } from "node:fs";
import { mkdir, readdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { AglError, jsonObjectSchema, type Policy, resourcesSchema } from "@agl/types";
import { z } from "zod";
import { marksSchema } from "../trainer/pairing.js";
import { validationSchema } from "../trainer/validation.js";
import { FORMAT, flush, readRecord, replaceFile, toJson, writing } from "./files.js";

const STATE = "trainer.json";

const stateSchema = z.object({
  step: z.int(),
  /** Training tasks drawn so far. */
  drawn: z.int(),
  resources: resourcesSchema,
  /** What the algorithm gave to `ctx.persist`, by key. */
  persisted: jsonObjectSchema,
  before: validationSchema.nullable(),
  /** Those of `before`, with which each later validation is paired. */
  firstMarks: marksSchema.optional(),
  latest: validationSchema.nullable(),
  /** Among the steps after 0. Its checkpoint is never pruned. */
  best: validationSchema.nullable(),
});
export type TrainerState = z.output<typeof stateSchema>;

export interface Checkpoint {
  /** Holds the policy's files beside the Trainer's. */
  dir: string;
  state: TrainerState;
}

/** The `checkpoints/` folder of a run. A checkpoint gets its name only once it is whole and on disk. */
export class Checkpoints {
  readonly #dir: string;

  constructor(private readonly runDir: string) {
    this.#dir = join(runDir, "checkpoints");
  }

  async latest(): Promise<Checkpoint | null> {
    const step = (await this.#steps()).at(-1);
    return step === undefined ? null : this.#read(step);
  }

  /** The one with the highest validation reward, or the latest of a run that was not validated. */
  async best(): Promise<Checkpoint> {
    const latest = await this.latest();
    if (latest) return latest.state.best ? this.#read(latest.state.best.step) : latest;
    const problem = `The run in ${this.runDir} has no checkpoint, as it never finished a step.`;
    throw new AglError("AGL_NOT_FOUND", `${problem} Continue it with \`agl train --resume\`.`);
  }

  async save(state: TrainerState, policy: Pick<Policy, "save"> | null, keep: number): Promise<void> {
    const dir = this.pathOf(state.step);
    const text = toJson({ format: FORMAT, ...state });
    await writing(this.runDir, async () => {
      if (existsSync(dir)) await replaceFile(join(dir, STATE), text);
      else await this.#create(dir, text, policy);
      const old = (await this.#steps()).slice(0, -keep).filter((step) => step !== state.best?.step);
      for (const step of old) await rm(this.pathOf(step), { recursive: true });
    });
  }

  pathOf(step: number): string {
    return join(this.#dir, `step-${String(step).padStart(6, "0")}`);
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

  async #read(step: number): Promise<Checkpoint> {
    const dir = this.pathOf(step);
    return { dir, state: await readRecord(join(dir, STATE), stateSchema) };
  }

  async #steps(): Promise<number[]> {
    const names = existsSync(this.#dir) ? await readdir(this.#dir) : [];
    const steps = names.flatMap((name) => name.match(/^step-(\d+)$/)?.[1] ?? []);
    return steps.map(Number).sort((a, b) => a - b);
  }
}
