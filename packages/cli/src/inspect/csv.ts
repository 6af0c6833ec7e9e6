import Papa from "papaparse";
import type { Variant } from "./variants.js";

/** Text that a spreadsheet would run as a formula is given a leading quote. */
export const toCsv = (rows: Record<string, unknown>[]) =>
  `${Papa.unparse(rows, { escapeFormulae: /^[=+\-@\t\r]/, newline: "\n" })}\n`;

export function curvesToCsv(variants: Variant[]): string {
  return toCsv(
    variants.flatMap(({ label, curve }) =>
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
