import { existsSync } from "node:fs";
import { appendFile, readFile, rmdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { AglError, type Metrics } from "@agl/types";
import { makeFolder } from "@agl/utils";
import { Checkpoints } from "./checkpoints.js";
import { FORMAT, replaceFile, toJson, writing } from "./files.js";
import { lock } from "./lock.js";
import { METRICS, readMetrics } from "./metrics.js";
import { type RunRecord, readRun } from "./record.js";

const HELD_OUT = "held-out.txt";

/** The hashes of the validation tasks of a run that held them out of its training tasks. */
export async function readHeldOut(dir: string): Promise<string[] | null> {
  const path = join(dir, HELD_OUT);
  return existsSync(path) ? (await readFile(path, "utf8")).trim().split(/\s+/) : null;
}

/** The one writer of a run's files. */
export class RunFolder {
  readonly checkpoints: Checkpoints;
  /** Whole, since an agent may change the working directory. */
  readonly #path: string;
  readonly #metrics: string;
  /** Null until this process has written one. */
  #record: RunRecord | null = null;

  private constructor(
    readonly dir: string,
    /** Null unless a run is being resumed. */
    readonly previous: RunRecord | null,
    private readonly unlock: () => void,
    private readonly isNew: boolean,
  ) {
    this.checkpoints = new Checkpoints(dir, (lastCheckpoint) => this.amendRecord({ lastCheckpoint }));
    this.#path = resolve(dir);
    this.#metrics = join(this.#path, METRICS);
  }

  static async open(dir: string, resume: boolean): Promise<RunFolder> {
    const isNew = !existsSync(dir);
    const unlock = await writing(dir, () => makeFolder(dir).then(() => lock(dir)));
    try {
      const found = ["run.json", METRICS, "checkpoints"].some((name) => existsSync(join(dir, name)));
      if (found && !resume) {
        const remedy = "Choose another --out, or continue that run with --resume.";
        throw new AglError("AGL_CONFLICT", `${dir} already holds a run. ${remedy}`);
      }
      const folder = new RunFolder(dir, found ? await readRun(dir) : null, unlock, isNew);
      await folder.#checkNothingMissing();
      return folder;
    } catch (error) {
      unlock();
      throw error;
    }
  }

  /** A resumed run keeps the time at which it began, and what it knows of its checkpoints. */
  async writeRecord(record: RunRecord, heldOut?: readonly string[]): Promise<void> {
    if (heldOut) await this.saveFile(HELD_OUT, `${heldOut.join("\n")}\n`);
    const lastCheckpoint = (await this.checkpoints.steps()).at(-1) ?? null;
    await this.#write({
      ...record,
      createdAt: this.previous?.createdAt ?? record.createdAt,
      lastCheckpoint,
      status: "running",
    });
  }

  saveFile(name: string, text: string): Promise<void> {
    return writing(this.dir, () => replaceFile(join(this.#path, name), text));
  }

  appendMetrics(line: Metrics): Promise<void> {
    return writing(this.dir, () => appendFile(this.#metrics, `${JSON.stringify(line)}\n`, { flush: true }));
  }

  /** Keeps the lines up to `step` and returns them. Later ones are of steps that will run again. */
  async rewindMetrics(step: number, amendment: Metrics = {}): Promise<Metrics[]> {
    if (!existsSync(this.#metrics)) return [];
    const lines = (await readMetrics(this.#path))
      .filter((line) => line.step <= step)
      .map((line) => (line.step === step ? { ...line, ...amendment } : line));
    const text = lines.map((line) => `${JSON.stringify(line)}\n`).join("");
    await writing(this.dir, () => replaceFile(this.#metrics, text));
    return lines;
  }

  /** A run that was refused before it wrote its record keeps the status that it had. */
  async close(ending: Pick<RunRecord, "status" | "error">): Promise<void> {
    // On a full disk this fails too, and the run's own error says more.
    if (this.#record) await this.amendRecord(ending).catch(() => {});
    this.unlock();
    if (this.isNew) await rmdir(this.#path).catch(() => {}); // Only an empty folder goes: that of a run which never started.
  }

  /** A resume deletes the metrics and rollouts that came after its checkpoint, so that must be the run's latest. */
  async #checkNothingMissing(): Promise<void> {
    if (!this.previous) return;
    const { lastCheckpoint: saved = await lastCheckpointDue(this.#path, this.previous) } = this.previous;
    const found = (await this.checkpoints.steps()).at(-1);
    // A step that was due may not have been saved, so it shows only that there should be some checkpoint.
    if (saved === null || (found !== undefined && (found >= saved || !("lastCheckpoint" in this.previous)))) return;
    const problem = `The run in ${this.dir} reached step ${saved}, and ${this.checkpoints.pathOf(saved)} is missing.`;
    const remedy = "Put it back to resume. To go on from other weights, start a new run with the policy's `from`.";
    throw new AglError("AGL_NOT_FOUND", `${problem} Nothing has been changed. ${remedy}`);
  }

  async amendRecord(changes: Partial<RunRecord>): Promise<void> {
    const record = this.#record ?? this.previous;
    if (record) await this.#write({ ...record, ...changes });
  }

  #write(record: RunRecord): Promise<void> {
    this.#record = record;
    return this.saveFile("run.json", toJson({ format: FORMAT, ...record }));
  }
}

/** For a run of 0.1.0, which did not record its checkpoints: the last step that it should have saved. */
async function lastCheckpointDue(dir: string, { algorithm, settings }: RunRecord): Promise<number | null> {
  const last = algorithm ? ((await readMetrics(dir)).at(-1)?.step ?? 0) : 0;
  const every = Number(settings.saveEvery ?? 1);
  // A step is logged before it is saved, so a crash may have come between the two.
  const due = last === algorithm?.options.steps ? last : Math.floor((last - 1) / every) * every;
  return due > 0 ? due : null;
}
