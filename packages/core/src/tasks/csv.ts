// CSV and TSV, as spreadsheets export them and people type them.
import { invalidInput } from "@agl/utils";
import { MAX_RECORDS, readDataText } from "@agl/utils/internal";
import { columnLabel, excerpt, looseName, overLimit, type Reader, type ReadOptions, schemaKeyFor } from "./table.js";

/** The most that Excel allows. */
const MAX_COLUMNS = 16_384;

/** Reads a task from each row below the header. Where several separators fit equally well, the first wins. */
export function csvReader(separators: readonly string[]): Reader {
  return async (path, options) => {
    const text = await readDataText(path);
    const declared = /^"?sep=([,;\t|])"?\n/i.exec(text);
    const body = declared ? text.slice(declared[0].length) : text;
    const layout = findLayout(body, declared?.slice(1) ?? separators, options.keys);
    if (!layout) return undefined;

    const { header, separator } = layout;
    const rows: Record<string, string>[] = [];
    const numbers: number[] = [];
    let toTask: ((row: Row) => Record<string, string>) | undefined;
    let names: string[] = [];
    const quoting = (separator || separators[0]) !== "\t" || quotesCells(path, body, layout);
    // A header such as `question, answer` shows that spaces are there for the eye. Elsewhere they may be an indent.
    const isPadded = header.spaced?.some((name, column) => column > 0 && /^\s+\S/.test(name));
    let firstSpaced: number | undefined;
    for (const row of splitRows(body, separator, { quoting })) {
      if (row.number < header.number) {
        options.log.warn(`${path}, row ${row.number}: skipped ${excerpt(row.cells.find(Boolean))}, above the header.`);
      }
      if (row.number <= header.number) continue;
      // Joining files repeats the header.
      if (row.cells.every((cell, column) => cell === header.cells[column])) {
        options.log.warn(`${path}, row ${row.number}: skipped a copy of the header.`);
        continue;
      }
      if (!toTask) {
        names = nameColumns(path, header, row, options);
        toTask = taskMaker(path, header, names);
      }
      if (isPadded) row.spaced = undefined;
      if (row.spaced) firstSpaced ??= row.number;
      if (rows.push(toTask(row)) > MAX_RECORDS) throw overLimit(path, "rows");
      numbers.push(row.number);
    }
    if (rows.length > 2 && isTotal(rows.at(-1))) {
      rows.pop();
      options.log.warn(`${path}, row ${numbers.pop()}: skipped a row of totals.`);
    }
    if (firstSpaced) {
      options.log.warn(
        `${path}, row ${firstSpaced}: a cell starts or ends with a space. Such spaces are kept, here and below.`,
      );
    }
    const odd = loneIncompleteEnd(rows);
    if (odd !== undefined) {
      const advice = "It is read as a task, so delete it if it is a note.";
      options.log.warn(`${path}, row ${numbers[odd]}: this is the only row with an empty cell. ${advice}`);
    }
    const label = (key: string) => columnLabel(header.cells[names.indexOf(key)] || key);
    return { rows, locate: (index) => `${path}, row ${numbers[index]}`, label, untyped: true };
  };
}

/**
 * Whether a tab-separated file quotes its cells, as spreadsheets do, or has quotes only as text, as corpora do.
 * A quotation that runs over several rows of a corpus looks just like one quoted cell.
 */
function quotesCells(path: string, text: string, { separator, header }: Layout): boolean {
  if (!text.includes('"')) return true;
  for (const { number, cells, hasStrayQuote } of splitRows(text, separator, { quoting: false })) {
    // A line that is no whole row must be part of a quoted cell.
    if (number > header.number && cells.length !== header.cells.length) return true;
    if (number === header.number && hasStrayQuote) return true;
  }
  let spanning: Row | undefined;
  for (const row of splitRows(text, separator)) {
    if (row.number <= header.number) continue;
    if (row.hasStrayQuote || row.cells.length !== header.cells.length) return false;
    if (row.cells.some((cell) => cell.includes("\n"))) spanning ??= row;
  }
  if (!spanning) return true;
  const problem = "a quote opens here and closes on a later line, so this may be one quoted cell or several rows.";
  throw invalidInput(
    `${path}, row ${spanning.number}`,
    `${problem} Save the tasks as CSV or JSONL, which leave no doubt.`,
  );
}

/** The key of each column, up to the last that has one. A column with no header has the key "". */
function nameColumns(path: string, header: Row, first: Row, { keys, log }: ReadOptions): string[] {
  const place = `${path}, row ${header.number}`;
  const headers = header.cells.slice(0, header.cells.findLastIndex(Boolean) + 1);
  if (headers.length > MAX_COLUMNS) throw invalidInput(place, `over the limit of ${MAX_COLUMNS} columns. Remove some.`);
  if (header.misquoted !== undefined) throw misquoted(`${place}, column ${header.misquoted + 1}`);

  const names = keysForHeaders(headers, keys);
  if (!names.some((name) => keys.includes(name)) && looksLikeData(header, first)) {
    throw invalidInput(place, `${excerpt(headers)} looks like a task. Add a row of column names above it.`);
  }
  // pandas and R write row numbers under an empty header.
  if (names[0] === "" && /^\d+$/.test(first.cells[0] ?? "") && !names.includes("index")) names[0] = "index";
  const twice = names.findIndex((name, column) => name !== "" && names.indexOf(name) < column);
  if (twice >= 0) throw invalidInput(place, `two columns are named \`${names[twice]}\`. Rename column ${twice + 1}.`);
  const renamed = headers.flatMap((name, column) =>
    name === names[column] ? [] : `"${name}" as \`${names[column]}\``,
  );
  if (renamed.length > 0) log.info(`${path}: reading ${renamed.join(", ")}.`);
  return names;
}

function taskMaker(path: string, header: Row, names: string[]): (row: Row) => Record<string, string> {
  // Copies of one object share its shape, and own even a key such as `__proto__`.
  const blank = Object.fromEntries(names.filter(Boolean).map((name) => [name, ""]));
  const place = ({ number }: Row, column: number) =>
    `${path}, row ${number}, ${header.cells[column] ? columnLabel(header.cells[column]) : `column ${column + 1}`}`;
  return (row) => {
    const { cells } = row;
    if (row.misquoted !== undefined) throw misquoted(place(row, row.misquoted));
    if (cells.length < names.length) {
      const problem = `the row ${excerpt(cells)} ends after ${cells.length} of ${names.length} cells.`;
      throw invalidInput(
        place(row, cells.length),
        `${problem} Add the missing ones, even if empty, or delete the row.`,
      );
    }
    const task = { ...blank };
    cells.forEach((cell, column) => {
      const name = names[column];
      if (name) task[name] = row.spaced?.[column] ?? cell;
      else if (cell) {
        const remedy = "Name the column, or put quotes around a cell that contains the separator.";
        throw invalidInput(place(row, column), `${excerpt(cell)} has no header in row ${header.number}. ${remedy}`);
      }
    });
    return task;
  };
}

/** Whether a row is the one that a spreadsheet adds below a table: "Total", and then only sums and gaps. */
function isTotal(row: Record<string, string> = {}): boolean {
  const cells = Object.values(row).map((cell) => cell.trim());
  const [label = "", ...sums] = cells.filter(Boolean);
  const hasGap = cells.includes("");
  return hasGap && /^(grand )?totals?:?$/i.test(label) && sums.every((sum) => !/\p{L}/u.test(sum));
}

/** The index of the first or last row, if no other row has an empty cell. */
function loneIncompleteEnd(rows: Record<string, string>[]): number | undefined {
  const isIncomplete = (row: Record<string, string> = {}) => Object.values(row).includes("");
  const end = [0, rows.length - 1].find((index) => isIncomplete(rows[index]));
  return rows.length > 2 && end !== undefined && rows.filter(isIncomplete).length === 1 ? end : undefined;
}

function misquoted(place: string): Error {
  return invalidInput(place, 'the quotes do not pair up. End a quoted cell with ", and write a quote inside it as "".');
}

/**
 * The keys for a row of column headers. A header takes the spelling of the schema's key that it matches.
 * Otherwise one that opens with a capital is taken for a spreadsheet heading, and is spelt as code would spell it.
 */
function keysForHeaders(headers: readonly string[], keys: readonly string[]): string[] {
  // Beside `question`, a lone capital is deliberate, as are the `A` to `D` of a multiple-choice file.
  const keepsLetters = headers.some((header) => /^\p{Ll}/u.test(header));
  const exact = new Set(headers);
  return headers.map((header) => {
    const isHeading = /^\p{Lu}/u.test(header) && !(keepsLetters && header.length === 1);
    const key = schemaKeyFor(header, keys) ?? (isHeading ? headingToKey(header) : header);
    return exact.has(key) ? header : key;
  });
}

/** `Question` and `QUESTION` give `question`, `Ground Truth` gives `ground_truth`, `GroundTruth` gives `groundTruth`. */
function headingToKey(heading: string): string {
  const lowered = heading.replace(/[\p{L}\p{N}]+/gu, (word) =>
    /\p{Ll}/u.test(word) ? word.replace(/^\p{Lu}+/u, (capitals) => capitals.toLowerCase()) : word.toLowerCase(),
  );
  return lowered.replace(/\s+/g, "_");
}

interface Layout {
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
function findLayout(text: string, separators: readonly string[], keys: readonly string[]): Layout | undefined {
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
function looksLikeData(header: Row, next: Row): boolean {
  if (header.cells.some((cell) => USUAL_NAMES.has(looseName(cell)))) return false;
  return header.cells.some((cell, column) => dataKind(cell) && dataKind(cell) === dataKind(next.cells[column] ?? ""));
}

function dataKind(cell: string): "number" | "sentence" | undefined {
  if (/^-?\d[\d.,]*$/.test(cell)) return "number";
  return /[.?!=]$/.test(cell) && cell.includes(" ") ? "sentence" : undefined;
}

const width = (row: Row) => row.cells.filter(Boolean).length;

interface Row {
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
 * A CSV library that allows that also reads on past a quote that is never closed, which loses rows.
 */
function* splitRows(text: string, separator: string, { quoting = true } = {}): Generator<Row> {
  const space = `[^\\S\\n${separator}]*`;
  const [opening, closing] = [new RegExp(`${space}"`, "y"), new RegExp(`${space}(?=[\\n${separator}]|$)`, "y")];
  const rest = new RegExp(`([^\\n${separator}]*)([\\n${separator}]|$)`, "y");

  /** The next cell, if it is quoted as a whole, which `rest` is then moved past. */
  function readQuoted(): string | undefined {
    opening.lastIndex = rest.lastIndex;
    if (!quoting || !opening.test(text)) return undefined;
    let quote = text.indexOf('"', opening.lastIndex);
    while (quote >= 0 && text[quote + 1] === '"') quote = text.indexOf('"', quote + 2);
    closing.lastIndex = quote + 1;
    if (quote < 0 || !closing.test(text)) return undefined;
    rest.lastIndex = closing.lastIndex;
    return text.slice(opening.lastIndex, quote).replaceAll('""', '"');
  }

  for (let row: Row = { number: 1, cells: [] }; ; ) {
    const quoted = readQuoted();
    const [, bare = "", end] = rest.exec(text) ?? [];
    const value = quoted ?? bare.trim();
    if (bare.length > value.length) {
      row.spaced ??= [];
      row.spaced[row.cells.length] = bare;
    }
    if (bare.includes('"')) {
      row.hasStrayQuote = true;
      // Many programs write tab-separated files with no quoting at all.
      if (quoting && separator !== "\t" && isMisquoted(value)) row.misquoted ??= row.cells.length;
    }
    row.cells.push(value);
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
