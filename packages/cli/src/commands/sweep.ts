// Trains every combination of some values under several seeds, one run after another, and compares them.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Trainer } from "@agl/core";
import { readProgress, readRun } from "@agl/runs";
import { AglError, type Json } from "@agl/types";
import { recordable } from "@agl/types/internal";
import { counted } from "../display/format.js";
import { findConfig, loadConfig } from "../load-config.js";
import { isRun, originOf } from "../origin.js";
import { type OverrideFlags, parseOverrides } from "../overrides.js";
import type { Session } from "../session.js";
import { type CompareFlags, compare } from "./compare.js";

const MAX_RUNS = 1000;

interface Flags extends OverrideFlags, Pick<CompareFlags, "metric" | "goal" | "by" | "store"> {
  vary?: string[];
  seeds: number;
  out: string;
  resume?: boolean;
  verbose?: boolean;
}

interface Setting {
  key: string;
  /** As `--set` takes it. */
  value: string;
}

interface Run extends Required<OverrideFlags> {
  dir: string;
}

export async function sweep(argument: string | undefined, flags: Flags, session: Session): Promise<void> {
  const { metric, goal, by, store } = flags;
  const file = findConfig(argument);
  const runs = plan(flags);
  await check(file, runs, flags);

  const failed: string[] = [];
  for (const [index, run] of runs.entries()) {
    const isDone = await hasFinished(run, file);
    session.terminal.print(
      `${index > 0 && !isDone ? "\n" : ""}[${index + 1}/${runs.length}] ${run.dir}${isDone ? " has finished" : ""}`,
    );
    if (isDone) continue;
    const code = await train(file, run, flags, session);
    // Bad input would be as bad for the runs that follow.
    if (code === 2) throw new AglError("AGL_INVALID_OPTION", "Mend that, and give the same command with --resume.");
    if (code !== 0) failed.push(run.dir);
  }

  session.terminal.print("");
  const started = runs.map(({ dir }) => dir).filter(isRun);
  if (failed.length < runs.length) await compare(started, { metric, goal, by, store }, session);
  if (failed.length === 0) return;
  const problem = `${counted(failed.length, "run")} failed: ${failed.join(", ")}.`;
  throw new AglError("AGL_NO_SIGNAL", `${problem} To try again, give the same command with --resume.`);
}

/** Seed by seed, so that a sweep which is cut short has tried every value. */
function plan({ vary = [], set = [], seed = 0, seeds, out }: Flags): Run[] {
  const axes = vary.map(parseAxis);
  const keys = axes.map(([first]) => first?.key);
  const twice = keys.find(
    (key, index) => key === "seed" || keys.indexOf(key) < index || set.some((text) => text.startsWith(`${key}=`)),
  );
  if (twice || set.some((text) => text.startsWith("seed="))) {
    const remedy = "Give each key one --vary or --set, and the seeds by --seed and --seeds.";
    throw new AglError("AGL_INVALID_OPTION", `The sweep sets ${twice ?? "seed"} twice. ${remedy}`);
  }
  const count = axes.reduce((product, { length }) => product * length, seeds);
  if (count > MAX_RUNS) {
    throw new AglError(
      "AGL_INVALID_OPTION",
      `That is ${counted(count, "run")}, and a sweep takes up to ${MAX_RUNS}. Vary fewer values.`,
    );
  }
  const grid = axes.reduce<Setting[][]>(
    (points, axis) => points.flatMap((point) => axis.map((one) => [...point, one])),
    [[]],
  );
  return Array.from({ length: seeds }, (_, index) => seed + index).flatMap((seed) =>
    grid.map((point) => ({
      dir: join(out, [...point.map(folderWord), `seed-${seed}`].join("_")),
      set: [...set, ...point.map(({ key, value }) => `${key}=${value}`)],
      seed,
    })),
  );
}

/** `key=a,b,c`. Values that are all JSON may hold commas of their own. */
function parseAxis(text: string): Setting[] {
  const [, key, list] = text.match(/^([^=]+)=(.+)$/s) ?? [];
  if (key === undefined || list === undefined) {
    throw new AglError(
      "AGL_INVALID_OPTION",
      "--vary takes key=values, as in --vary algorithm.learningRate=0.001,0.01.",
    );
  }
  let values: string[];
  try {
    values = JSON.parse(`[${list}]`).map((value: Json) => JSON.stringify(value));
  } catch {
    values = list.split(",").map((value) => value.trim());
  }
  const settings = [...new Set(values)].map((value) => ({ key, value }));
  if (settings.some(({ value }) => recordable(parseOverrides({ set: [`${key}=${value}`] })).withheld.length > 0)) {
    throw new AglError(
      "AGL_INVALID_OPTION",
      `${key} is a secret, which would end up in a folder's name. Vary a name for it in \`params\`.`,
    );
  }
  return settings;
}

/** A value that is not plain on every file system is cut down, and kept distinct by its hash. */
function folderWord({ key, value }: Setting): string {
  const plain = value
    .toLowerCase()
    .replace(/[^a-z\d.-]+/g, "-")
    .slice(-24);
  const hash = createHash("sha256").update(value).digest("hex").slice(0, 6);
  return `${key.split(".").at(-1)}-${plain === value ? value : `${plain.replace(/^-|-$/g, "")}-${hash}`}`;
}

/** Finds a bad value now, and not hours into the sweep. */
async function check(file: string, runs: Run[], { resume, out }: Flags): Promise<void> {
  if (!resume && runs.some(({ dir }) => isRun(dir))) {
    throw new AglError(
      "AGL_CONFLICT",
      `${out} already holds this sweep. Choose another --out, or continue it with --resume.`,
    );
  }
  for (const run of runs.filter(({ seed }) => seed === runs[0]?.seed)) {
    const config = await loadConfig(file, parseOverrides(run));
    try {
      new Trainer(config);
    } finally {
      await config.store?.close?.().catch(() => {});
    }
  }
}

/** A run that finished under another config or other settings, such as fewer steps, is resumed to see what is left. */
async function hasFinished(run: Run, file: string): Promise<boolean> {
  if (!isRun(run.dir) || (await readProgress(run.dir)).status !== "finished") return false;
  return isDeepStrictEqual((await readRun(run.dir)).origin, originOf(run.dir, file, parseOverrides(run)));
}

/** Each run is an `agl train` of its own, so that nothing which an agent or a plugin keeps in memory reaches the next. */
async function train(file: string, { dir, set, seed }: Run, { store, verbose }: Flags, { signal, terminal }: Session) {
  const args = [
    ...["train", file, `--out=${dir}`, `--seed=${seed}`, "--json", ...set.map((text) => `--set=${text}`)],
    ...(isRun(dir) ? ["--resume"] : []),
    ...(store === undefined ? [] : [`--store=${store}`]),
    ...(verbose ? ["--verbose"] : []),
  ];
  signal.throwIfAborted();
  const child = spawn(process.execPath, [...process.execArgv, String(process.argv[1]), ...args], {
    stdio: ["ignore", "ignore", "inherit"],
  });
  const stop = () => child.kill();
  signal.addEventListener("abort", stop);
  const [code] = await once(child, "close").finally(() => signal.removeEventListener("abort", stop));
  if (signal.aborted) terminal.print("To continue the whole sweep, give the same command with --resume.");
  signal.throwIfAborted();
  return code;
}
