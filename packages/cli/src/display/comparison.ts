// A comparison as text: which model is better, what else moved, where it got worse, and last the verdict.
import type { Difference } from "@agl/runs";
import type { Comparison } from "@agl/runs/internal";
import { isObject, type Json } from "@agl/types";
import type { Curve, Point } from "../inspect/curves.js";
import { latencyOf, type Model, type Score, scoreOf } from "../inspect/models.js";
import { counted, decimal, markImages } from "./format.js";

const EXAMPLES = 5;

export interface Report {
  split: string;
  /** Without its split, such as "reward". */
  metric: string;
  /** 1 if higher is better, −1 if lower is, and 0 if nobody has said. */
  sign: number;
  /** The first is the baseline, and each of the others has a comparison with it. */
  models: Model[];
  comparisons: Comparison<Score>[];
}

export const letter = (index: number) => String.fromCharCode(65 + (index % 26)) + (Math.floor(index / 26) || "");

export function describeComparison(report: Report): string {
  const sections = [scores(report), details(report), examples(report), caveats(report), verdicts(report)];
  return sections.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n");
}

function scores({ split, metric, sign, models, comparisons }: Report): string[] {
  const isBinary = comparisons.every(({ pairs }) => pairs.every(({ was, is }) => [was, is].every(isBit)));
  const changes = isBinary && sign > 0 ? ["fixed", "broken"] : ["rose", "fell"];
  const rows = models.map((model, index) => {
    const { mean, interval } = scoreOf(model, metric);
    const found = comparisons[index - 1];
    const count = (change: string) => String(found?.pairs.filter((pair) => pair.change === change).length ?? "");
    const against = found ? `${change(found)} ${wordFor(found, sign)}` : "";
    return [
      letter(index),
      figure(mean) + within(interval, figure),
      against,
      count("fixed"),
      count("broken"),
      nameOf(model),
    ];
  });
  const tasks = counted(models[0]?.seeds[0]?.length ?? 0, split === "val" ? "validation task" : "test task");
  const widened = comparisons.length > 1 ? `, widened for ${comparisons.length} comparisons` : "";
  return [
    `${split}/${metric} on ${tasks}, with 95% intervals${widened}`,
    "",
    ...table([["", metric, "against A", ...changes, ""], ...rows]),
  ];
}

const isBit = (value: number | null) => value === null || value === 0 || value === 1;

function nameOf({ label, dirs, steps }: Model): string {
  const [dir = "", step = 0] = [dirs[0], steps[0]];
  const place = [!label.includes(dir) && dir, step > 0 && !label.includes(`step=${step}`) && `step ${step}`];
  const where = dirs.length > 1 ? `${dirs.length} seeds` : place.filter(Boolean).join(", ");
  return where ? `${label}  (${where})` : label;
}

/** Slices, metrics and latency, with a column for each model. */
function details({ models, comparisons, sign }: Report): string[] {
  function row(name: string, found: (Difference | undefined)[], ownSign: number): string[] {
    const first = found.find((difference) => difference?.paired);
    const word = (difference?: Difference) =>
      difference && difference.verdict !== "unclear" ? wordFor(difference, ownSign) : "";
    if (found.length === 1 && first)
      return [name, figure(first.a), figure(first.b), first.changed > 0 ? `${change(first)} ${word(first)}` : "same"];
    return [name, figure(first?.a), ...found.map((difference) => `${figure(difference?.b)} ${word(difference)}`)];
  }
  const sliceName = ({ column, value }: Comparison["slices"][number]) => `${column}=${clip(value, 30)}`;
  const sliceRows = across(
    comparisons.map(({ slices }) => slices),
    ({ column, value }) => `${column}=${value}`,
  ).map(({ first, all }) => row(`${sliceName(first)} (${first.paired})`, all, sign));
  const metricRows = across(
    comparisons.map(({ metrics }) => metrics),
    ({ name }) => name,
  )
    .filter(({ all }) => all.some((found) => found?.a || found?.b))
    .map(({ first, all }) => row(first.name, all, 0));
  const times = models.map(latencyOf);
  const heading = [...models.map((_, index) => letter(index)), comparisons.length === 1 ? "B − A" : ""];
  return table([
    ...(sliceRows.length > 0 ? [["By slice (tasks)", ...heading], ...sliceRows, []] : []),
    ["Per rollout", ...heading],
    ...metricRows,
    ["seconds, median", ...times.map(({ median }) => figure(median))],
    ["seconds, p95", ...times.map(({ p95 }) => figure(p95))],
  ]);
}

/** Lines up the lists' items by key. */
function across<Item>(lists: Item[][], keyOf: (item: Item) => string) {
  const firsts = new Map(
    lists
      .flat()
      .reverse()
      .map((item) => [keyOf(item), item]),
  );
  return [...new Set(lists.flat().map(keyOf))].map((key) => ({
    first: firsts.get(key) as Item,
    all: lists.map((list) => list.find((item) => keyOf(item) === key)),
  }));
}

/** Between two models, the tasks that changed most. Those that got worse come first, and get more room. */
function examples({ comparisons: [only, ...others], sign }: Report): string[] {
  if (!only || others.length > 0) return [];
  const kinds = sign === 0 ? ["lower", "higher"] : ["worse", "better"];
  return [-1, 1].flatMap((direction, kind) => {
    const size = ({ was, is }: (typeof only.pairs)[number]) => direction * (sign || 1) * (Number(is) - Number(was));
    const changed = only.pairs.filter((pair) => ["fixed", "broken"].includes(pair.change) && size(pair) > 0);
    const shown = changed.sort((a, b) => size(b) - size(a)).slice(0, kind === 0 ? EXAMPLES : 2);
    if (shown.length === 0) return [];
    const rows = shown.map(({ task, was, is, a, b }) => {
      const replies = [a, b].map(([first]) => `"${clip(first?.reply ?? "", 24)}"`);
      // One reply cannot stand for several.
      const isSingle = [a, b].every((side) => side.length === 1 && side[0]?.seconds.length === 1);
      return [
        `  ${short(was)} → ${short(is)}`,
        clip(markImages(textOf(task)), 60),
        isSingle ? replies.join(" → ") : "",
      ];
    });
    const rest = changed.length > shown.length ? `. The first ${shown.length} (--json has all)` : "";
    return [`B is ${kinds[kind]} on ${counted(changed.length, "task")}${rest}:`, ...table(rows)];
  });
}

const textOf = (task: Json) =>
  (isObject(task) ? Object.values(task) : [task])
    .map((cell) => (typeof cell === "string" ? cell : JSON.stringify(cell)))
    .join(" | ");

function caveats({ models, comparisons }: Report): string[] {
  const lines = comparisons.flatMap(({ onlyA, onlyB, pairs, paired, a, b }, index) => {
    const name = letter(index + 1);
    const shared =
      pairs.length > 0
        ? `The difference is on the ${pairs.length} that both have: ${figure(a)} against ${figure(b)}.`
        : "They share none.";
    return [
      onlyA + onlyB > 0 && `The tasks differ: ${onlyA} are only A's, and ${onlyB} only ${name}'s. ${shared}`,
      paired < pairs.length &&
        `A or ${name} has no score for ${counted(pairs.length - paired, "task")}. The interval allows for any score there.`,
    ];
  });
  if (new Set(models.map(({ picks }) => picks ?? 1)).size > 1) {
    lines.push("A run's best step was picked on these tasks, so the interval allows for a lucky pick.");
  }
  if (models.every(({ seeded, seeds }) => seeded && seeds.length === 1)) {
    lines.push("With one seed each, this compares the models. To credit a setting, train several seeds of each.");
  }
  if (models.some(({ seeds }) => seeds.length === 2) && comparisons.some(({ verdict }) => verdict === "unclear")) {
    lines.push("Two seeds say little of how seeds vary, so a third narrows the interval a lot.");
  }
  return lines.filter((line) => line !== false);
}

function verdicts({ models, comparisons, sign }: Report): string[] {
  const named = comparisons.map((found, index) => ({
    ...found,
    name: letter(index + 1),
    label: models[index + 1]?.label,
  }));
  named.sort((a, b) => (sign || 1) * (b.difference - a.difference));
  const lines = named
    .filter(({ verdict }) => verdict !== "unclear")
    .map(
      (found) =>
        `${found.name} (${found.label}) is ${wordFor(found, sign)} than A, by ${figure(Math.abs(found.difference))}.`,
    );
  const unclear = named
    .filter(({ verdict }) => verdict === "unclear")
    .map(({ name }) => name)
    .sort();
  if (unclear.length > 0) {
    const evidence = models.some(({ seeds }) => seeds.length > 1) ? "tasks and seeds" : "tasks";
    lines.push(
      `These ${evidence} do not tell ${new Intl.ListFormat("en", { type: "disjunction" }).format(unclear)} from A.`,
    );
  }
  const [leader] = named;
  if (named.length > 1 && leader?.verdict === "unclear" && sign * leader.difference > 0) {
    lines.push(`${leader.name} (${leader.label}) has the best mean, which may be luck.`);
  }
  for (const { name, slices } of named) {
    const worse = slices.filter((slice) => isWorse(slice, sign));
    if (worse.length > 0)
      lines.push(`${name} is worse on ${worse.map(({ column, value }) => `${column}=${value}`).join(", ")}.`);
  }
  return lines;
}

export const isWorse = ({ verdict }: Difference, sign: number) =>
  sign !== 0 && verdict === (sign > 0 ? "lower" : "higher");

function wordFor(difference: Difference, sign: number): string {
  if (difference.verdict === "unclear" || sign === 0) return difference.verdict;
  return isWorse(difference, sign) ? "worse" : "better";
}

/** For a metric that no task has a value of, such as a loss. */
export function describeCurves(variants: (Curve & { dirs: string[] })[], metric: string): string {
  const cell = (point?: Point) =>
    point ? `${decimal(point.mean)}${within(point.interval, decimal)} at step ${point.step}` : "none";
  const rows = variants.map(({ label, dirs, curve }) => {
    // A run that stopped early must not drop out of the mean unnoticed.
    const common = curve.filter(({ runs }) => runs === dirs.length);
    return [String(dirs.length), cell(common[0]), cell(common.at(-1)), label];
  });
  const lines = table([["runs", "first", "last", "variant"], ...rows]);
  return [`${metric}: the mean over seeds, with its 95% interval`, "", ...lines].join("\n");
}

const figure = (value?: number) => (Math.abs(value ?? 0) >= 10 ? Number(value).toFixed(1) : decimal(value));
const short = (value: number | null) => String(Number(value?.toPrecision(3)));
const signed = (value: number) => (value > 0 ? "+" : "") + figure(value);
const within = (interval: [number, number] | null, write: (value: number) => string) =>
  interval ? ` (${interval.map((end) => write(end)).join(" to ")})` : "";
export const change = ({ difference, interval }: Difference) => signed(difference) + within(interval, signed);

function clip(text: string, length: number): string {
  const characters = [...text.trim().replace(/\s+/g, " ")];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : characters.join("");
}

function table(rows: string[][]): string[] {
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.trimEnd().length ?? 0));
  return rows.map((row) =>
    row
      .flatMap((text, column) => (width(column) > 0 ? text.trimEnd().padEnd(width(column)) : []))
      .join("   ")
      .trimEnd(),
  );
}
