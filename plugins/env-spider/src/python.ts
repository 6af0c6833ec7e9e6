import { isUtf8 } from "node:buffer";

// Spider's evaluator is a Python program, and its verdicts depend on how Python reads and prints values.

/** A value of SQLite's: an INTEGER is a bigint, and a REAL is a number. */
export type Cell = null | bigint | number | string | Uint8Array;

const WELL_FORMED =
  /[^\x80-\xff]|[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}/;
const STRAY_BYTE = new RegExp(`(${WELL_FORMED.source})|.`, "gs");

/** `bytes.decode(errors="ignore")`. */
export function decode(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return Buffer.from(bytes.toString("latin1").replace(STRAY_BYTE, "$1"), "latin1").toString();
}

/** `str(cell)`. */
export function str(cell: Cell): string {
  if (cell === null) return "None";
  if (typeof cell === "number") return float(cell);
  if (cell instanceof Uint8Array) return `b${quote(Buffer.from(cell).toString("latin1"), /[^ -~]/g)}`;
  return String(cell);
}

/** `repr(cell)`, except that every character past ASCII counts as printable. */
export const repr = (cell: Cell) => (typeof cell === "string" ? quote(cell, /[^ -~\x80-\uffff]/g) : str(cell));

/** `type(cell).__name__`. */
export function typeName(cell: Cell): string {
  if (cell === null) return "NoneType";
  if (cell instanceof Uint8Array) return "bytes";
  return typeof cell === "bigint" ? "int" : typeof cell === "number" ? "float" : "str";
}

function float(value: number): string {
  if (!Number.isFinite(value)) return value > 0 ? "inf" : "-inf";
  if (Object.is(value, -0)) return "-0.0";
  const size = Math.abs(value);
  if (size >= 1e16 || (size > 0 && size < 1e-4)) return value.toExponential().replace(/e([+-])(\d)$/, "e$10$2");
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

const ESCAPES: Record<string, string> = { "\t": "\\t", "\n": "\\n", "\r": "\\r" };

function quote(text: string, unprintable: RegExp): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const spell = (character: string) =>
    ESCAPES[character] ?? `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`;
  return mark + text.replaceAll("\\", "\\\\").replaceAll(mark, `\\${mark}`).replace(unprintable, spell) + mark;
}
