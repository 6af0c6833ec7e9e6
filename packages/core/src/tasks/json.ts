import { isObject } from "@agl/types";
import { printParseErrorCode, visit } from "jsonc-parser";
import { quoteLongNumbers } from "./digits.js";
import { invalid, keyLabel, MAX_ROWS, overLimit, type Table } from "./table.js";
import { composeAccents, decodeText, hasLooseAccents } from "./text.js";

/** Reads one task from each line. */
export function readJsonLines(path: string, bytes: Buffer): Table {
  const text = decodeText(path, bytes);
  // An array spread over several lines is a `.json` file under the wrong name.
  const whole = text.trimStart().startsWith("[") ? (parse(text) ?? parse(tidy(text))) : undefined;
  if (!Array.isArray(whole)) return fromLines(path, text);
  if (text.trim().includes("\n")) return fromArray(path, whole);
  const remedy = "If it lists the tasks, rename the file to .json; if it is one task, also wrap it in [ ].";
  throw invalid(path, `the only line is an array. ${remedy}`);
}

/** Reads an array of tasks. */
export function readJson(path: string, bytes: Buffer): Table {
  const text = decodeText(path, bytes);
  // Hugging Face's `to_json` and others write one task to a line under this extension.
  const [first = "", second] = text.trim().split("\n", 2);
  if (first === "" || (second !== undefined && isObject(parse(tidy(first))))) return fromLines(path, text);
  const whole = parse(text) ?? parse(tidy(text));
  if (Array.isArray(whole)) return fromArray(path, whole);
  if (whole === undefined) throw syntaxError(path, text, 1, "");
  const list = isObject(whole) ? Object.keys(whole).find((key) => Array.isArray(whole[key])) : undefined;
  const remedy = list ? `If \`${list}\` lists them, save that array alone.` : "Wrap a single task in [ ].";
  throw invalid(path, `a .json file must hold an array of tasks. ${remedy}`);
}

function fromArray(path: string, rows: unknown[]): Table {
  return { rows, locate: (index) => `${path}, item ${index + 1}`, label: keyLabel };
}

function fromLines(path: string, text: string): Table {
  const rows: unknown[] = [];
  const lines: number[] = [];
  for (let start = 0, number = 1; start < text.length; number++) {
    const end = text.indexOf("\n", start);
    const line = text.slice(start, end < 0 ? undefined : end);
    start += line.length + 1;
    // Trimming also drops the byte order marks that joining files leaves at the start of lines.
    const json = line.trim();
    if (json === "") continue;
    const row = parse(json) ?? parse(tidy(json));
    if (row === undefined && tidy(json).trim() === "") continue;
    if (row === undefined) throw syntaxError(path, line, number, " Each line must hold one whole task.");
    if (rows.push(row) > MAX_ROWS) throw overLimit(path, "rows");
    lines.push(number);
  }
  return { rows, locate: (index) => `${path}, line ${lines[index]}`, label: keyLabel };
}

/** The value of JSON text, or undefined if it is not JSON. */
function parse(json: string): unknown {
  try {
    const revive = hasLooseAccents(json) ? composeStrings : undefined;
    const value: unknown = JSON.parse(json, revive);
    const exact = quoteLongNumbers(json);
    return exact === json ? value : JSON.parse(exact, revive);
  } catch {
    return undefined;
  }
}

/** Matches each string, so that nothing inside one is changed, and captures `pattern` between them. */
const outsideStrings = (pattern: RegExp) => new RegExp(String.raw`"[^"\\]*(?:\\.[^"\\]*)*"?|(${pattern.source})`, "g");
const COMMENT = outsideStrings(/\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/);
const SLIP = outsideStrings(/,(?=\s*(?:[\]}]|$))|\bNaN\b/);

/** Blanks comments and trailing commas where they stand, and replaces the `NaN` that Python writes for a gap. */
function tidy(json: string, nan = "null"): string {
  return json
    .replace(COMMENT, (match, comment) => (/^\/\/|\*\/$/.test(comment ?? "") ? match.replace(/./g, " ") : match))
    .replace(SLIP, (match, slip) => (slip === "NaN" ? nan : slip ? " " : match));
}

const composeStrings = (_key: string, value: unknown) => (typeof value === "string" ? composeAccents(value) : value);

/** Node's own message often has no position, so a second parser finds it. */
function syntaxError(path: string, json: string, firstLine: number, advice: string): Error {
  let error = invalid(`${path}, line ${firstLine}`, `this is not valid JSON.${advice}`);
  const onError = (code: number, offset: number, _length: number, line: number, column: number) => {
    const reason = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&");
    const found = json.slice(offset, offset + 20).split("\n", 1)[0];
    const problem = `this is not valid JSON: ${reason.toLowerCase()} at ${found ? `\`${found}\`` : "the end"}.`;
    error = invalid(`${path}, line ${firstLine + line}, column ${column + 1}`, problem + advice);
    throw error;
  };
  try {
    // A stand-in as long as `NaN` keeps the columns true.
    visit(tidy(json, "0.0"), { onError });
  } catch {
    // Throwing is how a visit stops at its first error. Very deep nesting ends it too, and keeps the plain message.
  }
  return error;
}
