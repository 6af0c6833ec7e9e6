import { writeFile } from "node:fs/promises";
import { extname, resolve } from "node:path";
import { RunReader } from "@agl/runs";
import { AglError } from "@agl/types";
import { counted, decimal } from "../display/format.js";
import { curvesToCsv } from "../inspect/csv.js";
import { total } from "../inspect/evidence.js";
import { type Point, type Variant, variantsOf } from "../inspect/variants.js";
import type { Session } from "../session.js";
import { writeOut } from "../write-out.js";

interface Flags {
  metric?: string;
  csv?: boolean;
  out?: string;
}

export async function compare(dirs: string[], flags: Flags, session: Session): Promise<void> {
  const distinct = [...new Map(dirs.map((dir) => [resolve(dir), dir])).values()];
  const runs = await Promise.all(
    distinct.map(async (dir) => {
      const run = await RunReader.open(dir, null);
      return { dir, record: run.record, metrics: await run.metrics() };
    }),
  );
  const logged = new Set(runs.flatMap(({ metrics }) => metrics.flatMap(Object.keys)));
  const { metric = logged.has("val/reward") ? "val/reward" : "train/reward" } = flags;
  if (!logged.has(metric)) {
    const names = [...logged].sort().join(", ") || "none yet";
    throw new AglError("AGL_NOT_FOUND", `These runs have no ${metric}. Give --metric one of theirs: ${names}.`);
  }

  const variants = variantsOf(runs, metric);
  for (const { label, seeds } of variants.filter(({ seeds }) => new Set(seeds).size < seeds.length)) {
    session.log.warn(`Runs of ${label} share a seed (${seeds.join(", ")}), so its interval is too narrow.`);
  }
  const split = metric.split("/")[0];
  for (const { dir, metrics } of runs) {
    const missing = total(metrics, `${split}/missing`);
    if (missing > 0) session.log.warn(`In ${dir}, ${counted(missing, `${split} rollout`)} had no reward.`);
  }
  if (flags.out !== undefined) await save(flags.out, variants, metric);
  session.report({ metric, variants }, flags.csv ? curvesToCsv(variants).trimEnd() : describe(variants, metric));
}

async function save(file: string, variants: Variant[], metric: string): Promise<void> {
  const kind = extname(file).toLowerCase();
  if (kind !== ".csv" && kind !== ".svg") {
    throw new AglError("AGL_INVALID_OPTION", `Cannot write ${file}. Give --out a name that ends in .csv or .svg.`);
  }
  const text =
    kind === ".csv" ? curvesToCsv(variants) : (await import("../inspect/picture.js")).drawCurves(variants, metric);
  await writeOut(file, (path) => writeFile(path, text));
}

function describe(variants: Variant[], metric: string): string {
  const cell = (point: Point | undefined) => {
    const interval = point?.interval ? ` (${point.interval.map(decimal).join(" to ")})` : "";
    return point ? `${decimal(point.mean)}${interval} at step ${point.step}` : "none";
  };
  const rows = [
    ["runs", "first", "last", "variant"],
    ...variants.map(({ label, dirs, curve }) => {
      // A run that stopped early must not drop out of the mean unnoticed.
      const common = curve.filter(({ runs }) => runs === dirs.length);
      return [String(dirs.length), cell(common[0]), cell(common.at(-1)), label];
    }),
  ];
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const lines = rows.map((row) =>
    row
      .map((text, column) => text.padEnd(width(column)))
      .join("   ")
      .trimEnd(),
  );
  return [`${metric}: the mean over seeds, with its 95% interval`, "", ...lines].join("\n");
}
