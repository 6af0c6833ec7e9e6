// The runs under some folders, as they come, change and go.
import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { type MetricsLine, type RunProgress, RunReader, type RunRecord, readProgress } from "@agl/runs";
import { isLocked } from "@agl/runs/internal";
import { AglError, failureOf, type Store } from "@agl/types";
import { openStore } from "../open-store.js";
import { RolloutIndex } from "./rollout-index.js";

/** How many folders down runs are looked for. Those of a sweep in `runs` are two down. */
const MAX_DEPTH = 3;
/** A store that nobody has looked at for so long is closed, and its rollouts are forgotten. */
const IDLE_MS = 5 * 60_000;
const STORE = "store.sqlite";
const STARTING = "The run is loading its model and checking its agent.";

/** A run folder, or a store on its own. */
export class Source {
  /** Null for a store on its own, and for a folder whose run cannot be read. */
  run: { record: RunRecord; progress: RunProgress; lines: MetricsLine[] } | null = null;
  status: RunProgress["status"] | "starting" | "unreadable" | null = null;
  /** What is wrong with the run or its files. */
  problem: string | null = null;
  /** Changes whenever what is known of the run does. */
  version = "";
  #stamps = "";
  #opened: Promise<{ store: Store; index: RolloutIndex }> | undefined;
  #lastUsed = 0;
  readonly #answers = new Map<string, unknown>();

  constructor(
    /** The folder's path, which names it in every link. */
    readonly name: string,
    readonly dir: string | null,
    /** The store that `--store` names. */
    private readonly shared: Store | null,
  ) {}

  /** Whether rollouts that have not finished still may. */
  get isLive(): boolean {
    return this.dir === null || this.status === "running" || this.status === "starting";
  }

  async refresh(): Promise<void> {
    const { dir } = this;
    if (dir === null) return;
    if (Date.now() - this.#lastUsed > IDLE_MS) await this.close();
    // The folder's own stamp changes when a trainer locks it. A trainer's death changes no file.
    const [folder, ...files] = await Promise.all(
      ["", "run.json", "metrics.jsonl"].map((name) => stampOf(join(dir, name))),
    );
    const stamps = [folder, ...files].join();
    if (stamps === this.#stamps && !this.isLive) return;
    const { run, status, problem } = await readFolder(dir);
    if (run?.record.id !== this.run?.record.id) await this.close();
    [this.run, this.status, this.problem, this.#stamps] = [run, status, problem, stamps];
    const version = [status, ...files].join();
    if (version !== this.version) this.#answers.clear();
    this.version = version;
  }

  /** Works an answer out once for each version of the run. */
  async remember<T>(key: string, work: () => Promise<T>): Promise<T> {
    const { version } = this;
    const answer = (this.#answers.get(key) as T | undefined) ?? (await work());
    if (version === this.version) this.#answers.set(key, answer);
    return answer;
  }

  /** The run's rollouts. They are opened on first use, since the table of runs needs none. */
  async open(): Promise<{ store: Store; index: RolloutIndex }> {
    this.#lastUsed = Date.now();
    this.#opened ??= this.#findStore().then(
      (store) => ({ store, index: new RolloutIndex(store, this) }),
      (error) => {
        this.#opened = undefined;
        throw error;
      },
    );
    return this.#opened;
  }

  /** Without a store, it still has the run's metrics. */
  async reader(): Promise<RunReader> {
    if (this.dir === null) throw new AglError("AGL_NOT_FOUND", "A store on its own has no run. Name the run's folder.");
    if (this.status === "starting") throw new AglError("AGL_NOT_FOUND", STARTING);
    return RunReader.open(this.dir, (await this.open().catch(() => null))?.store);
  }

  async close(): Promise<void> {
    const opened = this.#opened;
    this.#opened = undefined;
    this.#answers.clear();
    const store = (await opened?.catch(() => null))?.store;
    if (store !== this.shared) await store?.close();
  }

  async #findStore(): Promise<Store> {
    const { dir, shared, run } = this;
    if (dir !== null && !run) throw new AglError("AGL_NOT_FOUND", this.problem ?? STARTING);
    const own = dir !== null && existsSync(join(dir, STORE)) && join(dir, STORE);
    if (shared && (!own || (await shared.listRollouts({ runId: run?.record.id, limit: 0 })).total > 0)) return shared;
    if (own) return openStore(own, { create: false });
    throw new AglError("AGL_NOT_FOUND", `${this.name} has no ${STORE}. Name the store that it used with --store.`);
  }
}

const stampOf = (path: string) =>
  stat(path).then(
    ({ mtimeMs, size }) => `${mtimeMs} ${size}`,
    () => "",
  );

/** Whatever is wrong with one run must not hide the others, nor one bad line its other steps. */
async function readFolder(dir: string): Promise<Pick<Source, "run" | "status" | "problem">> {
  if (!existsSync(join(dir, "run.json"))) {
    if (await isLocked(dir)) return { run: null, status: "starting", problem: null };
    return { run: null, status: "failed", problem: `The run in ${dir} failed before it began. Its command said why.` };
  }
  try {
    const badLines: string[] = [];
    // The status comes first, so that a run is never called finished without its last line.
    const progress = await readProgress(dir);
    const reader = await RunReader.open(dir);
    const lines = await reader.metrics(({ message }) => badLines.push(message));
    const problems = [progress.error, ...badLines.slice(0, 3)].filter(Boolean);
    return {
      run: { record: reader.record, progress, lines },
      status: progress.status,
      problem: problems.join("\n") || null,
    };
  } catch (error) {
    return { run: null, status: "unreadable", problem: failureOf(error).message };
  }
}

export class Catalog {
  readonly #sources = new Map<string, Source>();

  /** With no `paths`, it holds only the store. */
  constructor(
    private readonly paths: string[],
    private readonly store: Store | null,
  ) {
    if (paths.length === 0) this.#sources.set("store", new Source("store", null, store));
  }

  /** The runs that are there now, oldest first. */
  async scan(): Promise<Source[]> {
    const dirs = await Promise.all(this.paths.map((path) => findRuns(path, MAX_DEPTH)));
    const names = new Set(dirs.flat().map(nameOf));
    for (const name of names) if (!this.#sources.has(name)) this.#sources.set(name, new Source(name, name, this.store));
    for (const [name, source] of this.#sources) {
      if (source.dir === null || names.has(name)) continue;
      this.#sources.delete(name);
      await source.close();
    }
    const sources = [...this.#sources.values()];
    await Promise.all(sources.map((source) => source.refresh()));
    const began = ({ run }: Source) => (run ? Date.parse(run.record.createdAt) : Number.MAX_SAFE_INTEGER);
    return sources.sort((a, b) => began(a) - began(b));
  }

  /** A request's name for a run is only ever looked up, and never opened as a path. */
  async find(name = ""): Promise<Source> {
    if (!this.#sources.has(name)) await this.scan();
    const source = this.#sources.get(name);
    if (!source) throw new AglError("AGL_NOT_FOUND", `There is no run named ${name}.`);
    await source.refresh();
    return source;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#sources.values()].map((source) => source.close()));
  }
}

/** A run that is starting, or that failed before it began, has only a lock or a store. */
async function findRuns(path: string, depth: number): Promise<string[]> {
  const entries = await readdir(path, { withFileTypes: true }).catch(() => []);
  const has = (file: RegExp) => entries.some(({ name }) => file.test(name));
  if (has(/^run\.json$/)) return [path];
  const folders = entries.filter((entry) => depth > 0 && !entry.isFile() && !/^(\.|node_modules$)/.test(entry.name));
  const inside = (await Promise.all(folders.map(({ name }) => findRuns(join(path, name), depth - 1)))).flat();
  return inside.length === 0 && has(/^(store\.sqlite$|lock\.\d)/) ? [path] : inside;
}

/** The same however the folder was spelt on the command line. */
function nameOf(dir: string): string {
  const path = relative(".", dir) || ".";
  return (isAbsolute(path) || path.split(sep)[0] === ".." ? resolve(dir) : path).replaceAll(sep, "/");
}
