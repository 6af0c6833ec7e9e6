import { lastPhase, type MetricsLine, type RunRecord } from "@agl/runs";
import { decimal } from "../display/format.js";
import type { Point } from "./curves.js";
import { describeChange, total, validationsOf, valuesOf } from "./evidence.js";

export interface Gate {
  name: string;
  passed: boolean;
  detail: string;
}

/** Validation rewards, each with its interval over the tasks. */
export function validationCurve(lines: MetricsLine[]): Point[] {
  return lines.flatMap(({ step, "val/reward": mean, "val/low": low = 0, "val/high": high = 0 }): Point[] =>
    mean === undefined ? [] : [{ step, mean, interval: [low, high], runs: 1 }],
  );
}

/** Of a run with several phases, the last must gain by itself. */
export function checkGates(lines: MetricsLine[], record: RunRecord, minGain: number): Gate[] {
  const { algorithm, lines: own } = lastPhase(record, lines);
  const { best } = validationsOf(own);
  const found = best ? `changed by ${describeChange(best)} at step ${best.step}` : "shows no gain at any step";
  // JSON writes NaN and the infinities as null.
  const broken = new Set(lines.flatMap((line) => Object.keys(line).filter((name) => !Number.isFinite(line[name]))));
  if (total(lines, "train/skippedUpdates") > 0) broken.add("a gradient");
  const staleness = valuesOf(own, "schedule/staleness").reduce((a, b) => Math.max(a, b), 0);
  const bound = Number(algorithm?.options.maxStaleness ?? 0);
  return [
    {
      name: "gain",
      passed: best !== null && best.low > 0 && best.gain >= minGain - 1e-9,
      detail: `the validation reward ${found}, and must clearly rise, by at least ${minGain}`,
    },
    {
      name: "finite",
      passed: broken.size === 0,
      detail: broken.size === 0 ? "every metric is finite" : `not finite: ${[...broken].join(", ")}`,
    },
    { name: "staleness", passed: staleness <= bound, detail: `it reached ${staleness}, and may be ${bound}` },
  ];
}

/**
 * Two curves differ when their 95% intervals lie apart at a step where both were validated. By chance that happens
 * about once in 200 steps, which leaves room for looking at several.
 */
export function compareCurves(curve: Point[], baseline: Point[]): { differs: boolean | null; detail: string } {
  const pairs = curve.flatMap((own) => {
    const other = baseline.find(({ step }) => step === own.step);
    return other ? { own, other } : [];
  });
  const isBelow = (a: Point, b: Point) => (a.interval?.[1] ?? a.mean) < (b.interval?.[0] ?? b.mean);
  const apart = pairs.find(({ own, other }) => isBelow(own, other) || isBelow(other, own));
  if (apart) {
    const scores = `${decimal(apart.own.mean)} against the baseline's ${decimal(apart.other.mean)}`;
    return { differs: true, detail: `The curves differ by more than noise: at step ${apart.own.step}, ${scores}.` };
  }
  if (pairs.some(({ own }) => own.step > 0)) {
    return {
      differs: false,
      detail: `The curves differ by no more than noise, at the ${pairs.length} steps where both were validated.`,
    };
  }
  return { differs: null, detail: "The curves cannot be compared: give both runs the same `valEvery`." };
}
