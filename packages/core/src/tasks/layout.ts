import { type Row, splitRows } from "./cells.js";
import { looseName } from "./names.js";

export interface Layout {
  separator: string;
  header: Row;
}

/** The header must be among the first rows that are not blank. */
const MAX_HEADER_ROW = 20;
const SAMPLE_ROWS = 60;
/** A separator that splits nothing. */
const ONE_COLUMN = "";

/** They tell a header from the notes above it when there is no schema to name the columns. */
const USUAL_NAMES = new Set(
  `answer completion context expected groundtruth id input instruction label output problem prompt query question
  reference response solution target task text`.split(/\s+/),
);

/** A label or a date, as in `Exported:,2024-01-31`. */
const NOTE = /:$|^\d{1,4}[-/.]\d\d?[-/.]\d/;

/** Finds the separator and the header, given the keys of the `task` schema. A file of blank rows has neither. */
export function findLayout(text: string, separators: readonly string[], keys: readonly string[]): Layout | undefined {
  const wanted = new Set(keys.map(looseName));
  // One of the schema's keys is as good a sign of a header as two usual names.
  const weight = (name: string) => (wanted.has(name) ? 2 : USUAL_NAMES.has(name) ? 1 : 0);
  const signs = ({ cells }: Row) => cells.reduce((total, cell) => total + weight(looseName(cell.slice(0, 100))), 0);
  const hasKey = ({ cells }: Row) => cells.some((cell) => wanted.has(looseName(cell.slice(0, 100))));

  const tables = separators.flatMap((separator) => {
    const rows = sample(text, separator);
    const header = headerOfTable(rows, signs, hasKey);
    if (!header) return [];
    const body = rows.slice(rows.indexOf(header));
    const fit = body.filter((row) => row.cells.length === header.cells.length).length / body.length;
    return [{ separator, header, fit, signs: signs(header), isFirst: header === rows[0] }];
  });
  const [best] = tables.sort((a, b) => b.signs - a.signs || b.fit - a.fit || a.header.number - b.header.number);
  if (best && best.signs >= 2) return best;

  // Under a lone name, commas may be the punctuation of a single column.
  const lines = sample(text, ONE_COLUMN);
  const name = headerOfColumn(lines, signs);
  const table = tables.find(({ separator, header, fit, isFirst }) => {
    const readsAsProse = lines.find(({ number }) => number === header.number)?.cells[0]?.includes(`${separator} `);
    return isFirst || (fit > 0.5 && !(name && readsAsProse));
  });
  const header = name ?? lines[0];
  return table ?? (header && { separator: ONE_COLUMN, header });
}

function sample(text: string, separator: string): Row[] {
  const rows: Row[] = [];
  for (const row of splitRows(text, separator)) if (rows.push(row) === SAMPLE_ROWS) break;
  return rows;
}

/** The first row with several cells, unless a later one is plainly the header. Taking data for notes would lose it. */
function headerOfTable(rows: Row[], signs: (row: Row) => number, hasKey: (row: Row) => boolean): Row | undefined {
  const candidates = rows
    .slice(0, MAX_HEADER_ROW)
    .filter((row) => width(row) > 1 || (row.cells.length > 1 && signs(row) > 0));
  const [first] = candidates;
  if (!first || signs(first) >= 2) return first;
  const opensWiderTable = (row: Row) => {
    const [above, below] = [rows.filter(({ number }) => number < row.number), rows[rows.indexOf(row) + 1]];
    const followsBlank = above.every(({ number }) => number < row.number - 1);
    return followsBlank && above.every((note) => width(note) < width(row)) && below?.cells.length === row.cells.length;
  };
  // Usual names are usual words too: under `english,german`, the row `text,Text` is a task.
  const standsApart = (row: Row) => {
    const above = rows.filter(({ number }) => number < row.number);
    const isNote = (note: Row) => width(note) < width(row) || note.cells.some((cell) => NOTE.test(cell));
    return above.every(isNote) || above.every(({ number }) => number < row.number - 1);
  };
  const named = candidates.filter((row) => !row.cells.some(dataKind));
  const plain = named.find((row) => signs(row) >= 2 && (hasKey(row) || standsApart(row)));
  return plain ?? (signs(first) ? first : (named.find(opensWiderTable) ?? first));
}

/** A known name with nothing above it but titles, which unlike names have spaces. */
function headerOfColumn(lines: Row[], signs: (row: Row) => number): Row | undefined {
  const name = lines.slice(0, MAX_HEADER_ROW).find((row) => signs(row) > 0 || !row.cells[0]?.includes(" "));
  return name && signs(name) > 0 ? name : undefined;
}

/** Whether a header is more likely the first task: it has no usual name, and a number or sentence above another. */
export function looksLikeData(header: Row, next: Row): boolean {
  if (header.cells.some((cell) => USUAL_NAMES.has(looseName(cell)))) return false;
  return header.cells.some((cell, column) => dataKind(cell) && dataKind(cell) === dataKind(next.cells[column] ?? ""));
}

function dataKind(cell: string): "number" | "sentence" | undefined {
  if (/^-?\d[\d.,]*$/.test(cell)) return "number";
  return /[.?!=]$/.test(cell) && cell.includes(" ") ? "sentence" : undefined;
}

const width = (row: Row) => row.cells.filter(Boolean).length;
