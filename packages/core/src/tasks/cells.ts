import { composeAccents } from "./text.js";

export interface Row {
  /** As a spreadsheet counts: from 1, blank rows included, and a line break within a cell not. */
  number: number;
  /** Without the spaces around them, unless those are inside quotes. */
  cells: string[];
  /** By index, the cells that had such spaces, as they were written. */
  spaced?: string[];
  /** The index of a cell whose opening quote is never properly closed. */
  misquoted?: number;
  /** Whether a quote stands where a program that quotes its cells would never leave one. */
  hasStrayQuote?: boolean;
}

/**
 * The rows of delimited text that are not blank. This is RFC 4180 plus what people type: spaces may stand around
 * a quoted cell, and a quote that does not enclose the whole cell is text.
 * CSV libraries offer one or the other, or are slow on files whose first row is a title.
 */
export function* splitRows(text: string, separator: string, { quoting = true } = {}): Generator<Row> {
  const space = `[^\\S\\n${separator}]*`;
  const inQuotes = `${quoting ? "" : "(?!)"}${space}"([^"]*(?:""[^"]*)*)"${space}`;
  const cell = new RegExp(`(?:${inQuotes}|([^\\n${separator}]*))([\\n${separator}]|$)`, "y");
  let row: Row = { number: 1, cells: [] };
  for (let match = cell.exec(text); match; match = cell.exec(text)) {
    const [, quoted, bare = "", end] = match;
    const value = quoted?.replaceAll('""', '"') ?? bare.trim();
    if (bare.length > value.length) {
      row.spaced ??= [];
      row.spaced[row.cells.length] = composeAccents(bare);
    }
    if (bare.includes('"')) {
      row.hasStrayQuote = true;
      // Many programs write tab-separated files with no quoting at all.
      if (quoting && separator !== "\t" && isMisquoted(value)) row.misquoted ??= row.cells.length;
    }
    row.cells.push(composeAccents(value));
    if (end && end !== "\n") continue;
    if (row.cells.some(Boolean)) yield row;
    if (!end) return;
    row = { number: row.number + 1, cells: [] };
  }
}

/** True of `"Who wrote` and `"Who wrote "Emma"?"`, but not of `"Emma" is by whom?`. */
function isMisquoted(value: string): boolean {
  return value.startsWith('"') && (value.endsWith('"') || value.split('"').length % 2 === 0);
}
