import { type Row, splitRows } from "./cells.js";
import { findLayout, type Layout, looksLikeData } from "./layout.js";
import { keysForHeaders } from "./names.js";
import { columnLabel, excerpt, invalid, MAX_ROWS, overLimit, type Reader, type ReadOptions } from "./table.js";
import { decodeText, notUnicode } from "./text.js";

/** The most that Excel allows. */
const MAX_COLUMNS = 16_384;

/** Reads a task from each row below the header. Where several separators fit equally well, the first wins. */
export function delimitedReader(separators: readonly string[]): Reader {
  return (path, bytes, options) => {
    const text = decodeText(path, bytes);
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
      if (rows.push(toTask(row)) > MAX_ROWS) throw overLimit(path, "rows");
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
  throw invalid(`${path}, row ${spanning.number}`, `${problem} Save the tasks as CSV or JSONL, which leave no doubt.`);
}

/** The key of each column, up to the last that has one. A column with no header has the key "". */
function nameColumns(path: string, header: Row, first: Row, { keys, log }: ReadOptions): string[] {
  const place = `${path}, row ${header.number}`;
  const headers = header.cells.slice(0, header.cells.findLastIndex(Boolean) + 1);
  // UTF-16 without its mark is valid UTF-8, full of NULs.
  if (headers.some((name) => name.includes("\0"))) throw notUnicode(path);
  if (headers.length > MAX_COLUMNS) throw invalid(place, `over the limit of ${MAX_COLUMNS} columns. Remove some.`);
  if (header.misquoted !== undefined) throw misquoted(`${place}, column ${header.misquoted + 1}`);

  const names = keysForHeaders(headers, keys);
  if (!names.some((name) => keys.includes(name)) && looksLikeData(header, first)) {
    throw invalid(place, `${excerpt(headers)} looks like a task. Add a row of column names above it.`);
  }
  // pandas and R write row numbers under an empty header.
  if (names[0] === "" && /^\d+$/.test(first.cells[0] ?? "") && !names.includes("index")) names[0] = "index";
  const twice = names.findIndex((name, column) => name !== "" && names.indexOf(name) < column);
  if (twice >= 0) throw invalid(place, `two columns are named \`${names[twice]}\`. Rename column ${twice + 1}.`);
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
      throw invalid(place(row, cells.length), `${problem} Add the missing ones, even if empty, or delete the row.`);
    }
    const task = { ...blank };
    cells.forEach((cell, column) => {
      const name = names[column];
      if (name) task[name] = row.spaced?.[column] ?? cell;
      else if (cell) {
        const remedy = "Name the column, or put quotes around a cell that contains the separator.";
        throw invalid(place(row, column), `${excerpt(cell)} has no header in row ${header.number}. ${remedy}`);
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
  return invalid(place, 'the quotes do not pair up. End a quoted cell with ", and write a quote inside it as "".');
}
