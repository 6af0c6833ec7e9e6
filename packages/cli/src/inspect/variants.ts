import { relative, resolve } from "node:path";
import type { MetricsLine, RunRecord } from "@agl/runs";
import { studentInterval } from "@agl/runs/internal";
import { isObject } from "@agl/types";
import { mean } from "@agl/utils";

export interface ComparedRun {
  dir: string;
  record: RunRecord;
  metrics: MetricsLine[];
}

export interface Point {
  step: number;
  mean: number;
  /** A 95% interval over the runs, or null for a single one. */
  interval: [number, number] | null;
  runs: number;
}

/** Runs that differ only by seed. */
export interface Variant {
  /** The settings that tell it from the other variants. */
  label: string;
  dirs: string[];
  seeds: number[];
  curve: Point[];
}

export function variantsOf(runs: ComparedRun[], metric: string): Variant[] {
  const facts = new Map(runs.map((run) => [run, factsOf(run)]));
  const names = [...new Set([...facts.values()].flatMap((own) => [...own.keys()]))].sort();
  const telling = names.filter((name) => new Set([...facts.values()].map((own) => own.get(name))).size > 1);

  const members = new Map<string, ComparedRun[]>();
  for (const [run, own] of facts) {
    const settings = telling.filter((name) => own.has(name)).map((name) => `${name}=${own.get(name)}`);
    const label = settings.join(" ") || (run.record.algorithm?.name ?? "eval");
    members.set(label, [...(members.get(label) ?? []), run]);
  }
  // What a config's `params` change follows from them, so where they tell every variant apart they are label enough.
  const byParams = [...members.values()].map(([run]) =>
    [...(facts.get(run as ComparedRun) ?? [])]
      .filter(([name]) => name.startsWith("params.") && telling.includes(name))
      .map(([name, value]) => `${name}=${value}`)
      .join(" "),
  );
  const paramsSuffice = new Set(byParams.filter(Boolean)).size === members.size;
  return [...members].map(([label, own], index) => ({
    label: (paramsSuffice && byParams[index]) || label,
    dirs: own.map(({ dir }) => dir),
    seeds: own.map(({ record }) => Number(record.settings.seed)),
    curve: curveOf(own, metric),
  }));
}

/** Every setting but the seed, by its path, such as `algorithm.steps`. */
function factsOf({ dir, record: { origin, policy, algorithm, settings } }: ComparedRun): Map<string, string> {
  const all = {
    ...origin?.overrides,
    ...settings,
    seed: undefined,
    config: origin && relative(".", resolve(dir, origin.config)),
    policy: policy && { name: policy.name, ...policy.options },
    algorithm: algorithm && { name: algorithm.name, ...algorithm.options },
  };
  const flatten = (value: unknown, path: string[]): [string, string][] => {
    if (isObject(value)) return Object.entries(value).flatMap(([key, inner]) => flatten(inner, [...path, key]));
    if (value === undefined || value === null) return [];
    return [[path.join("."), typeof value === "string" ? value : JSON.stringify(value)]];
  };
  return new Map(flatten(all, []));
}

function curveOf(runs: ComparedRun[], metric: string): Point[] {
  const byStep = new Map<number, number[]>();
  for (const { step, [metric]: value } of runs.flatMap(({ metrics }) => metrics)) {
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
