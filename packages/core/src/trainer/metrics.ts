import type { Metrics } from "@agl/types";
import { mean } from "@agl/utils";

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
