// Files of tasks and chats, as people type, paste and export them.
import { isObject } from "@agl/types";
import { createScanner, printParseErrorCode, visit } from "jsonc-parser";
import { readText } from "./files.js";
import { invalidInput } from "./parse.js";

export const MAX_RECORDS = 5_000_000;

/** A letter with accents that were saved apart from it, as macOS does. The letter of an escape such as `\n` is none. */
const LOOSE_ACCENTS = /(?<!\\|\\u\w{3})\p{L}[\u0300-\u036f]+/gu;

/** A data file's text: `\n` ends every line, loose accents are joined, and a code fence around it all is blanked. */
export async function readDataText(path: string): Promise<string> {
  let text = (await readText(path)).replace(/\r\n?/g, "\n");
  if (/[\u0300-\u036f]/.test(text)) text = text.replace(LOOSE_ACCENTS, (letter) => letter.normalize("NFC"));
  return text.startsWith("```") ? text.replace(/^```\w*|(?<=\n)```\s*$/g, "") : text;
}

export interface Records {
  values: unknown[];
  /** Where a person finds a value, as in "tasks.jsonl, line 7". */
  locate(index: number): string;
  /** Whether the file is one line that holds an array, which is ambiguous where a record may itself be an array. */
  isOneLineArray?: boolean;
}

/**
 * Reads JSON Lines, or one JSON array. Comments and trailing commas are ignored, Python's `NaN` is null, and a number
 * that JavaScript would round is a string. A `parse` of the caller's own gives an array only for an array. A line
 * that is not JSON is an error, or is skipped if there is an `onBadLine` to be told its place.
 */
export async function readRecords(
  path: string,
  parse = parseKeepingDigits,
  onBadLine?: (place: string) => void,
): Promise<Records> {
  const text = await readDataText(path);
  // Most text needs no tidying, which is the slow part.
  const read = (json: string) => unlessMalformed(parse, json) ?? unlessMalformed(parse, tidy(json));

  const opening = firstToken(text);
  const whole = opening?.token === "[" ? read(text) : undefined;
  if (Array.isArray(whole)) {
    if (whole.length > MAX_RECORDS) throw tooMany(path);
    const isOneLineArray = !text.trim().includes("\n");
    return { values: whole, locate: (index) => `${path}, item ${index + 1}`, isOneLineArray };
  }
  const [firstLine = ""] = text.slice(opening?.at).split("\n", 1);
  const isSpread = read(firstLine) === undefined;
  if (isSpread && opening?.token === "[") throw syntaxError(path, text, 1, "");
  // Hugging Face's `to_json` and others write lines under `.json`, but there a lone object is more often a wrapper.
  const mayBeWrapper = isSpread || (/\.json$/i.test(path) && firstLine.trim() === text.trim());
  const wrapper = mayBeWrapper ? unlessMalformed(JSON.parse, tidy(text)) : undefined;
  if (wrapper !== undefined) throw notRecords(path, wrapper);

  const values: unknown[] = [];
  const numbers: number[] = [];
  for (let start = 0, number = 1; start < text.length; number++) {
    const end = text.indexOf("\n", start);
    const line = text.slice(start, end < 0 ? undefined : end);
    start += line.length + 1;
    // Trimming also drops the byte order marks that joining files leaves at the start of lines.
    const json = line.trim();
    if (json === "") continue;
    const value = read(json);
    if (value === undefined && tidy(json).trim() === "") continue;
    if (value === undefined) {
      if (!onBadLine) throw syntaxError(path, line, number, " Each line must hold one whole record.");
      onBadLine(`${path}, line ${number}`);
      continue;
    }
    if (values.push(value) > MAX_RECORDS) throw tooMany(path);
    numbers.push(number);
  }
  return { values, locate: (index) => `${path}, line ${numbers[index]}` };
}

function unlessMalformed(parse: (json: string) => unknown, json: string): unknown {
  try {
    return parse(json);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

type Token = { token: string; at: number };

/** All but the spaces. */
function* tokensOf(json: string): Generator<Token> {
  const scanner = createScanner(json);
  while (scanner.getPosition() < json.length) {
    scanner.scan();
    const at = scanner.getTokenOffset();
    if (!" \t\n".includes(json.charAt(at))) yield { token: json.slice(at, scanner.getPosition()), at };
  }
}

/** One that is never closed is a fault, and is left for the parser to find. */
const isComment = (token: string) => token.startsWith("//") || (token.startsWith("/*") && token.endsWith("*/"));

function firstToken(json: string): Token | undefined {
  for (const first of tokensOf(json)) if (!isComment(first.token)) return first;
  return undefined;
}

/** The text with each token replaced by what `edit` gives for it, if anything. */
function editTokens(json: string, edit: (token: string, end: number) => string | false): string {
  let [edited, from] = ["", 0];
  for (const { token, at } of tokensOf(json)) {
    const replacement = edit(token, at + token.length);
    if (replacement) [edited, from] = [edited + json.slice(from, at) + replacement, at + token.length];
  }
  return edited + json.slice(from);
}

/** Blanks comments and trailing commas where they stand, and replaces `NaN`. */
function tidy(json: string, nan = "null"): string {
  return editTokens(json, (token, end) => {
    if (token === ",") return "]}".includes(firstToken(json.slice(end))?.token ?? "") && " ";
    return token === "NaN" ? nan : isComment(token) && token.replace(/./g, " ");
  });
}

/** It also matches inside strings, but it spares most lines the scanner. */
const LONG_NUMBER = /(?<![\w."])\d(?:[\d.]{15}|[\d.]*[eE][+-]?\d{3})[\d.eE+-]*/g;
const DECIMAL = /^[+-]?(?=\.?\d)(\d*)(\.\d*)?(e[+-]?\d+)?$/i;

/** `JSON.parse`, but a number that it would round arrives as a string with all its digits. */
export function parseKeepingDigits(json: string): unknown {
  const value: unknown = JSON.parse(json);
  if (!json.match(LONG_NUMBER)?.some(wouldRound)) return value;
  return JSON.parse(editTokens(json, (token) => wouldRound(token) && `"${token}"`));
}

/** Whether `text` is a number that a double cannot hold. `0.10000000000000001` is not: it is how C prints 0.1. */
export function wouldRound(text: string): boolean {
  const [isNumber, , fraction, exponent] = DECIMAL.exec(text) ?? [];
  if (!isNumber) return false;
  const number = Number(text);
  if (!fraction && !exponent) return !Number.isSafeInteger(number);
  const digits = significantDigits(text);
  if (digits === significantDigits(String(number))) return false;
  return digits.length > 100 || digits !== significantDigits(number.toPrecision(digits.length));
}

const significantDigits = (number: string) => number.replace(/e.*|\D/gi, "").replace(/^0+|(?<!0)0+$/g, "");

/** Node's own message often has no position, so a second parser finds it. */
function syntaxError(path: string, json: string, firstLine: number, advice: string): Error {
  let error = invalidInput(`${path}, line ${firstLine}`, `this is not valid JSON.${advice}`);
  const onError = (code: number, offset: number, _length: number, line: number, column: number) => {
    const reason = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&");
    const found = json.slice(offset, offset + 20).split("\n", 1)[0];
    const problem = `this is not valid JSON: ${reason.toLowerCase()} at ${found ? `\`${found}\`` : "the end"}.`;
    error = invalidInput(`${path}, line ${firstLine + line}, column ${column + 1}`, problem + advice);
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

function notRecords(path: string, value: unknown): Error {
  const list = isObject(value) ? Object.keys(value).find((key) => Array.isArray(value[key])) : undefined;
  const remedy = list ? `If \`${list}\` lists them, save that array alone.` : "Wrap a single one in [ ].";
  return invalidInput(path, `the file must hold an array of records, or one on each line. ${remedy}`);
}

const tooMany = (path: string) =>
  invalidInput(path, `the file is over the limit of ${MAX_RECORDS / 1e6} million records. Use a part of it.`);
