// A metric step by step, as the mean over a variant's seeds.
import type { MetricsLine } from "@agl/runs";
import { studentInterval } from "@agl/runs/internal";
import { mean } from "@agl/utils";
import { toCsv } from "./csv.js";

export interface Point {
  step: number;
  mean: number;
  /** A 95% interval over the runs, or null for a single one. */
  interval: [number, number] | null;
  runs: number;
}

export interface Curve {
  label: string;
  curve: Point[];
}

export function curveOf(runs: MetricsLine[][], metric: string): Point[] {
  const byStep = new Map<number, number[]>();
  for (const { step, [metric]: value } of runs.flat()) {
    if (typeof value === "number") byStep.set(step, [...(byStep.get(step) ?? []), value]);
  }
  return [...byStep]
    .sort(([a], [b]) => a - b)
    .map(([step, values]) => ({
      step,
      mean: mean(values),
      interval: values.length > 1 ? studentInterval(values) : null,
      runs: values.length,
    }));
}

export function curvesToCsv(curves: Curve[]): string {
  return toCsv(
    curves.flatMap(({ label, curve }) =>
      curve.map(({ step, runs, mean, interval }) => ({
        variant: label,
        step,
        runs,
        mean,
        low: interval?.[0],
        high: interval?.[1],
      })),
    ),
  );
}
