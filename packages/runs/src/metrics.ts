// A run's metrics: one line of `metrics.jsonl` for each step, with names such as `val/reward`.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { AglError, type Metrics } from "@agl/types";
import { mean } from "@agl/utils";
import type { RunRecord } from "./record.js";

export const METRICS = "metrics.jsonl";

export type MetricsLine = Metrics & { step: number };

/** A bad line is an error, or is skipped if there is an `onBadLine` to tell. */
export async function readMetrics(dir: string, onBadLine?: (error: AglError) => void): Promise<MetricsLine[]> {
  return (await wholeLines(dir)).flatMap((text, index) => {
    if (!text.trim()) return [];
    try {
      const line = JSON.parse(text);
      if (!Number.isInteger(line?.step)) throw new Error("It has no step.");
      return line;
    } catch (cause) {
      const problem = `Line ${index + 1} of ${join(dir, METRICS)} is not JSON with a step.`;
      const error = new AglError("AGL_INVALID_INPUT", `${problem} Mend or delete it.`, { cause });
      if (!onBadLine) throw error;
      onBadLine(error);
      return [];
    }
  });
}

/** The last step that was logged, found without parsing every line. */
export async function lastStep(dir: string): Promise<number | null> {
  const start = /^\{"step":(\d+)/;
  const step = (await wholeLines(dir)).findLast((text) => start.test(text))?.match(start)?.[1];
  return step === undefined ? null : Number(step);
}

/** A crash, or a write in progress, may leave the last line torn. */
async function wholeLines(dir: string): Promise<string[]> {
  const path = join(dir, METRICS);
  return existsSync(path) ? (await readFile(path, "utf8")).split("\n").slice(0, -1) : [];
}

/**
 * The phase that a run is in or ended in, to be judged by itself: its algorithm, and its lines from the validation that
 * it began with, in which `val/gain` and `val/drift` are over that. A run that is no sequence is one phase.
 */
export function lastPhase({ algorithm, phases }: RunRecord, lines: MetricsLine[]) {
  const phase = phases?.findLast(({ start }) => start !== null);
  const start = phase?.start;
  if (!start) return { algorithm: phase?.algorithm ?? algorithm, lines };
  const own = lines
    .filter(({ step }) => step >= start)
    .map((line): MetricsLine => {
      // The line on which it began is the last of the phase before, and only its scores belong to both.
      const isOwn = line.step === start ? /^val\/(?!gain|drift|phase)/ : /^(?!val\/(gain|drift))/;
      const entries = Object.entries(line).filter(([name]) => isOwn.test(name));
      const renamed = entries.map(([name, value]) => [
        name.replace("val/phaseGain", "val/gain").replace("val/phaseDrift", "val/drift"),
        value,
      ]);
      return { ...Object.fromEntries(renamed), step: line.step };
    });
  return { algorithm: phase.algorithm, lines: own };
}

export const prefixed = (prefix: string, metrics: Metrics): Metrics =>
  Object.fromEntries(Object.entries(metrics).map(([name, value]) => [prefix + name, value]));

/** The mean of each name, over the records that have it. */
export function averageMetrics(records: readonly Metrics[]): Metrics {
  const values = new Map<string, number[]>();
  for (const [name, value] of records.flatMap((record) => Object.entries(record))) {
    if (!values.get(name)?.push(value)) values.set(name, [value]);
  }
  return Object.fromEntries([...values].map(([name, list]) => [name, mean(list)]));
}
