import { writeFile } from "node:fs/promises";
import { extname } from "node:path";
import { compareModels, type Variant, variantsOf } from "@agl/runs/internal";
import { AglError, isObject } from "@agl/types";
import { change, describeComparison, describeCurves, isWorse, letter, type Report } from "../display/comparison.js";
import { type Curve, curveOf, curvesToCsv } from "../inspect/curves.js";
import { type Folder, latencyOf, readFolders, readModels, scoreOf } from "../inspect/models.js";
import type { Session } from "../session.js";
import { writeOut } from "../write-out.js";

export interface CompareFlags {
  metric?: string;
  goal?: "max" | "min";
  by?: string[];
  /** A number is the least gain that the interval may allow. */
  require?: "better" | "not-worse" | number;
  store?: string;
  csv?: boolean;
  out?: string;
}

/** The metrics that each task has a value of. */
const BY_TASK = /^(val|test)\/(reward|(?:reward|agent)\/.+|pass@\d+|calls|promptTokens|completionTokens)$/;

export async function compare(paths: string[], flags: CompareFlags, session: Session): Promise<void> {
  const folders = await readFolders(paths);
  const metric = chooseMetric(folders, flags.metric);
  const variants = variantsOf(folders);
  const alike = variants.filter(({ isUnexplained }) => isUnexplained).map(({ members }) => members[0]?.dir);
  if (alike.length > 1) {
    const reason = "They repeat a seed, or their config or tasks changed in between, so they are not averaged.";
    session.terminal.print(`No recorded option tells ${alike.join(", ")} apart. ${reason}`);
  }
  const curves = variants.map(({ label, members }) => ({
    label,
    dirs: members.map(({ dir }) => dir),
    seeds: members.map(({ record }) => Number(record.settings.seed)),
    curve: curveOf(
      members.map(({ lines }) => lines),
      metric,
    ),
  }));
  if (flags.out !== undefined) await save(flags.out, curves, metric);
  if (flags.csv) return session.report(null, curvesToCsv(curves).trimEnd());

  if (flags.require !== undefined && paths.length > 1 && variants.length === 1) {
    const problem = "--require cannot judge this: the runs are seeds of one recipe, and so are averaged.";
    throw new AglError("AGL_INVALID_INPUT", `${problem} To set one against another, name their checkpoints.`);
  }
  const report = await compareByTask(variants, metric, flags, session);
  const failures = flags.require === undefined ? null : checkGate(report, folders, flags);
  const text = report ? describeComparison(report) : describeCurves(curves, metric);
  const gate = failures && { passed: failures.length === 0, failures };
  session.report(
    { metric, variants: curves, ...(report && toJson(report)), ...gate },
    gate?.passed ? `${text}\nPassed --require ${flags.require}.` : text,
  );
  if (failures?.length) throw new AglError("AGL_NO_SIGNAL", `Failed --require ${flags.require}: ${failures.join(" ")}`);
}

function chooseMetric(folders: Folder[], wanted?: string): string {
  const logs = ({ lines }: Folder, name: string) => lines.some((line) => name in line);
  const rewards = ["val/reward", "test/reward", "train/reward"];
  const metric =
    wanted ??
    rewards.slice(0, 2).find((name) => folders.every((folder) => logs(folder, name))) ??
    rewards.find((name) => folders.some((folder) => logs(folder, name))) ??
    "val/reward";
  if (folders.some((folder) => logs(folder, metric))) return metric;
  const logged = new Set(folders.flatMap(({ lines }) => lines.flatMap(Object.keys)));
  const names = [...logged].sort().join(", ") || "none yet";
  throw new AglError("AGL_NOT_FOUND", `These runs have no ${metric}. Give --metric one of theirs: ${names}.`);
}

async function save(file: string, curves: Curve[], metric: string): Promise<void> {
  const kind = extname(file).toLowerCase();
  if (kind !== ".csv" && kind !== ".svg") {
    throw new AglError("AGL_INVALID_OPTION", `Cannot write ${file}. Give --out a name that ends in .csv or .svg.`);
  }
  const text =
    kind === ".csv" ? curvesToCsv(curves) : (await import("../inspect/picture.js")).drawCurves(curves, metric);
  await writeOut(file, (path) => writeFile(path, text));
}

/** Null without two models that have scores by task, when only the curves can be compared. */
async function compareByTask(
  variants: Variant<Folder>[],
  name: string,
  flags: CompareFlags,
  { log }: Session,
): Promise<Report | null> {
  const [, split, metric] = name.match(BY_TASK) ?? [];
  if ((split !== "val" && split !== "test") || metric === undefined) return null;
  const models = await readModels(variants, { split, store: flags.store, log });
  const [baseline, ...candidates] = models;
  if (!baseline || candidates.length === 0) return null;

  const comparisons = compareModels(baseline, candidates, { metric, by: flags.by });
  const [{ task = null } = {}] = baseline.seeds[0] ?? [];
  for (const column of flags.by ?? []) {
    const slices = comparisons.flatMap(({ slices }) => slices.filter((slice) => slice.column === column));
    if (slices.length === 0 || slices.some(({ value }) => value !== "(none)")) continue;
    const columns = isObject(task) ? `Give --by one of theirs: ${Object.keys(task).join(", ")}.` : "Leave out --by.";
    throw new AglError("AGL_NOT_FOUND", `The tasks have no column ${column}. ${columns}`);
  }
  // A run that chose its best step by this metric has said which way is better.
  const chosenBy = variants
    .map(({ members }) => Object(members[0]?.record.settings.best))
    .find((best) => best.metric === name);
  const { goal = chosenBy?.goal ?? (/^(reward|pass@)/.test(metric) ? "max" : undefined) } = flags;
  return { split, metric, sign: goal === undefined ? 0 : goal === "max" ? 1 : -1, models, comparisons };
}

/** Why the candidates may not replace the baseline. What cannot be judged in full is bad input, and never a pass. */
function checkGate(report: Report | null, folders: Folder[], { require, by }: CompareFlags): string[] {
  const refuse = (why: string) => new AglError("AGL_INVALID_INPUT", `--require cannot judge this: ${why}`);
  const isCompared = ({ dir, checkpoint }: Folder) =>
    report?.models.some(
      ({ dirs, steps }) => dirs.includes(dir) && (checkpoint === undefined || steps.includes(checkpoint)),
    );
  if (!report || !folders.every(isCompared)) {
    throw refuse(
      "it needs a baseline and a candidate, each with a score for every task. Give it what `agl eval --out` wrote.",
    );
  }
  const { sign, comparisons } = report;
  if (sign === 0)
    throw refuse(`it is not known whether a higher ${report.metric} is better. Add --goal max or --goal min.`);
  if (comparisons.some(({ onlyA, onlyB }) => onlyA + onlyB > 0))
    throw refuse("the tasks differ. Score both on the same.");

  return comparisons.flatMap((found, index) => {
    const name = letter(index + 1);
    if (!found.interval) return `${name} has too few scores.`;
    const least = Math.min(...found.interval.map((end) => sign * end));
    const isMet =
      require === "not-worse" ? !isWorse(found, sign) : least > (require === "better" ? 0 : Number(require));
    const slices = by ? found.slices.filter((slice) => isWorse(slice, sign)) : [];
    // Failures widen the interval, in which a model that fails often would otherwise hide.
    const failsMore = found.metrics.some(({ name, verdict }) => name === "missing" && verdict === "higher");
    return [
      ...(isMet ? [] : [`${name} differs from A by ${change(found)}.`]),
      ...slices.map(({ column, value }) => `${name} is worse on ${column}=${value}.`),
      ...(failsMore ? [`More of ${name}'s rollouts have no reward.`] : []),
    ];
  });
}

function toJson({ metric, models, comparisons }: Report) {
  return {
    models: models.map((model) => ({
      label: model.label,
      dirs: model.dirs,
      steps: model.steps,
      ...scoreOf(model, metric),
      seconds: latencyOf(model),
    })),
    comparisons: comparisons.map(({ pairs, ...found }, index) => {
      const tasks = (wanted: string) =>
        pairs.filter(({ change }) => change === wanted).map(({ task, was, is }) => ({ task, a: was, b: is }));
      return { label: models[index + 1]?.label, ...found, fixed: tasks("fixed"), broken: tasks("broken") };
    }),
  };
}
