import { existsSync } from "node:fs";
import { appendFile, readFile, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { makeFolder } from "@agl/internal";
import { AglError, jsonObjectSchema, type Metrics } from "@agl/types";
import { z } from "zod";
import { Checkpoints } from "./checkpoints.js";
import { FORMAT, readRecord, replaceFile, toJson, writing } from "./files.js";
import { lock } from "./lock.js";

const METRICS = "metrics.jsonl";

const pluginSchema = z.object({ name: z.string(), options: jsonObjectSchema }).nullable();
export const originSchema = z.object({
  /** The config file, relative to the run folder. */
  config: z.string(),
  /** What `--set` and `--seed` changed in it. */
  overrides: jsonObjectSchema,
});
const runSchema = z.object({
  id: z.string(),
  createdAt: z.string(),
  versions: z.object({ agl: z.string(), node: z.string() }),
  /** Null for a run that a program started. */
  origin: originSchema.nullable(),
  policy: pluginSchema,
  algorithm: pluginSchema,
  settings: jsonObjectSchema,
});
/** The contents of `run.json`. */
export type RunRecord = z.output<typeof runSchema>;

export async function readRun(dir: string): Promise<RunRecord> {
  const path = join(dir, "run.json");
  if (existsSync(path)) return readRecord(path, runSchema);
  throw new AglError("AGL_NOT_FOUND", `${dir} is not a run folder: it has no run.json. Name one that training wrote.`);
}

export type MetricsLine = Metrics & { step: number };

/** The whole lines of `metrics.jsonl`. A crash, or a write in progress, may leave the last one torn. */
export async function readMetrics(dir: string): Promise<MetricsLine[]> {
  const path = join(dir, METRICS);
  const lines = existsSync(path) ? (await readFile(path, "utf8")).split("\n").slice(0, -1) : [];
  return lines.flatMap((line, index) => {
    try {
      return line.trim() ? JSON.parse(line) : [];
    } catch (cause) {
      throw new AglError("AGL_INVALID_INPUT", `Line ${index + 1} of ${path} is not JSON. Mend or delete it.`, {
        cause,
      });
    }
  });
}

/** A run's best checkpoint, or the folder itself if it holds no run. */
export async function findCheckpoint(dir: string): Promise<string> {
  return existsSync(join(dir, "run.json")) ? (await new Checkpoints(dir).best()).dir : dir;
}

/** The one writer of a run's files. */
export class RunFolder {
  readonly checkpoints: Checkpoints;
  readonly #metrics: string;

  private constructor(
    readonly dir: string,
    /** Null unless a run is being resumed. */
    readonly previous: RunRecord | null,
    private readonly unlock: () => void,
  ) {
    this.checkpoints = new Checkpoints(dir);
    this.#metrics = join(dir, METRICS);
  }

  static async open(dir: string, resume: boolean): Promise<RunFolder> {
    const unlock = await writing(dir, () => makeFolder(dir).then(() => lock(dir)));
    try {
      const found = ["run.json", METRICS, "checkpoints"].some((name) => existsSync(join(dir, name)));
      if (!found || resume) return new RunFolder(dir, found ? await readRun(dir) : null, unlock);
      const remedy = "Choose another --out, or continue that run with `agl train --resume`.";
      throw new AglError("AGL_CONFLICT", `${dir} already holds a run. ${remedy}`);
    } catch (error) {
      unlock();
      throw error;
    }
  }

  writeRecord(record: RunRecord): Promise<void> {
    return this.saveFile("run.json", toJson({ format: FORMAT, ...record }));
  }

  saveFile(name: string, text: string): Promise<void> {
    return writing(this.dir, () => replaceFile(join(this.dir, name), text));
  }

  appendMetrics(line: Metrics): Promise<void> {
    return writing(this.dir, () => appendFile(this.#metrics, `${JSON.stringify(line)}\n`, { flush: true }));
  }

  /** Keeps the lines up to `step` and returns them. Later ones are of steps that will run again. */
  async rewindMetrics(step: number, amendment: Metrics = {}): Promise<Metrics[]> {
    if (!existsSync(this.#metrics)) return [];
    const lines = (await readMetrics(this.dir))
      .filter((line) => line.step <= step)
      .map((line) => (line.step === step ? { ...line, ...amendment } : line));
    const text = lines.map((line) => `${JSON.stringify(line)}\n`).join("");
    await writing(this.dir, () => replaceFile(this.#metrics, text));
    return lines;
  }

  async close(): Promise<void> {
    this.unlock();
    await rmdir(this.dir).catch(() => {}); // Only an empty folder goes: that of a run which never started.
  }
}
