// What the benchmarks share: medians, Markdown tables, scratch folders, and the choice of parts to run.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The value that a share `q` of the others lie below. NaN for an empty list. */
export const quantile = (values: readonly number[], q: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(q * values.length)] ?? Number.NaN;

export const median = (values: readonly number[]) => quantile(values, 0.5);

/** Starts a table. Its rows are printed as they are measured. */
export function table(...headings: string[]): void {
  console.log();
  row(...headings);
  row(...headings.map((_, column) => (column === 0 ? "---" : "---:")));
}

/** A number is given three significant digits, or all of its whole part if that is longer. */
export function row(...cells: (string | number)[]): void {
  const rounded = (value: number) => (Math.abs(value) < 100 ? Number(value.toPrecision(3)) : Math.round(value));
  const texts = cells.map((cell) => (typeof cell === "number" ? rounded(cell).toLocaleString("en") : cell));
  console.log(`| ${texts.join(" | ")} |`);
}

/** A new folder, which is removed when the process exits. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "agl-bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs the parts that `wanted` names, or all of them if it names none. */
export async function runParts(parts: Record<string, () => unknown>, wanted: readonly string[]): Promise<void> {
  const names = Object.keys(parts);
  const unknown = wanted.find((name) => !names.includes(name));
  if (unknown) throw new Error(`There is no part called "${unknown}". Choose from ${names.join(", ")}.`);
  for (const name of wanted.length > 0 ? wanted : names) await parts[name]?.();
}
