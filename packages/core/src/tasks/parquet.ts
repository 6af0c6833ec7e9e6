import { readFile } from "node:fs/promises";
import { AglError, failureOf, isObject } from "@agl/types";
import { invalidInput } from "@agl/utils";
import { MAX_RECORDS, parseKeepingDigits, wouldRound } from "@agl/utils/internal";
import type { SchemaElement, SchemaTree } from "hyparquet";
import { columnLabel, MAX_BYTES, overLimit, type Table } from "./table.js";

/** The library's own would cut times to milliseconds, and round the numbers in a JSON column. */
const parsers = {
  dateFromDays: (days: number) => new Date(days * 86_400_000).toISOString().split("T")[0],
  timestampFromMicroseconds: (micros: bigint) => isoTime(micros * 1000n),
  timestampFromNanoseconds: isoTime,
  jsonFromBytes: (bytes: Uint8Array) => bytes && parseKeepingDigits(new TextDecoder().decode(bytes)),
};

/** Reads a task from each row, with values that JSON can hold. */
export async function readParquet(path: string): Promise<Table> {
  const { parquetMetadata, parquetReadObjects, parquetSchema } = await import("hyparquet");
  const { compressors } = await import("hyparquet-compressors");
  const file = new Uint8Array(await readFile(path)).buffer;
  try {
    const metadata = parquetMetadata(file);
    const groups = metadata.row_groups;
    if (groups.reduce((total, group) => total + group.num_rows, 0n) > MAX_RECORDS) throw overLimit(path, "rows");
    if (groups.reduce((total, group) => total + group.total_byte_size, 0n) > MAX_BYTES) throw overLimit(path, "bytes");
    // It would round decimals too, so it is asked for the integers that they are stored as.
    const schema = metadata.schema.map((column) =>
      isDecimal(column) ? { ...column, converted_type: undefined, logical_type: undefined } : column,
    );
    const rows = await parquetReadObjects({
      file,
      metadata: { ...metadata, schema },
      compressors,
      parsers,
      utf8: false,
    });
    const tree = metadata.schema.some(isDecimal) ? parquetSchema(metadata) : undefined;
    return {
      rows: rows.map((row) => toJson(row, tree)),
      locate: (index) => `${path}, row ${index + 1}`,
      label: columnLabel,
    };
  } catch (cause) {
    if (AglError.is(cause)) throw cause;
    const problem = `this cannot be read as Parquet (${failureOf(cause).message}).`;
    throw invalidInput(path, `${problem} If it is a Git LFS pointer or a partial download, fetch it again.`, cause);
  }
}

/** Converts in place, since a million rows are costly to copy. `column` is needed only to find decimals. */
function toJson(value: unknown, column: SchemaTree | undefined): unknown {
  // NaN is how pandas marks a missing number.
  if (value == null || Number.isNaN(value)) return null;
  if (Array.isArray(value)) return value.map((item) => toJson(item, column && itemOf(column)));
  if (column && isDecimal(column.element)) return readDecimal(value as number | bigint | Uint8Array, column.element);
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (isObject(value))
    for (const key of Object.keys(value)) value[key] = toJson(value[key], column && memberOf(column, key));
  return value;
}

/** A list is a group around a repeated group around its item, though old writers leave out one group or both. */
function itemOf(column: SchemaTree): SchemaTree | undefined {
  const [repeated] = column.children;
  if (column.element.converted_type !== "LIST") return column;
  return repeated?.children.length === 1 ? repeated.children[0] : repeated;
}

/** A map is a group around a repeated pair of a key and a value. */
function memberOf({ element, children }: SchemaTree, key: string): SchemaTree | undefined {
  return element.converted_type === "MAP"
    ? children[0]?.children[1]
    : children.find((child) => child.element.name === key);
}

const isDecimal = (column: SchemaElement) => (column.logical_type?.type ?? column.converted_type) === "DECIMAL";

/** A decimal is an integer times 10^−scale. As bytes, the integer is big-endian and signed. */
function readDecimal(stored: number | bigint | Uint8Array, { scale = 0 }: SchemaElement): number | string {
  const integer =
    stored instanceof Uint8Array
      ? BigInt.asIntN(stored.length * 8, BigInt(`0x0${Buffer.from(stored).toString("hex")}`))
      : BigInt(stored);
  const digits = String(integer < 0n ? -integer : integer).padStart(scale + 1, "0");
  const point = digits.length - scale;
  const text = `${integer < 0n ? "-" : ""}${digits.slice(0, point)}${scale > 0 ? "." : ""}${digits.slice(point)}`;
  return wouldRound(text) ? text : Number(text);
}

function isoTime(nanos: bigint): string {
  const rest = ((nanos % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const finer = String(rest)
    .padStart(6, "0")
    .replace(/(000)+$/, "");
  return new Date(Number((nanos - rest) / 1_000_000n)).toISOString().replace("Z", `${finer}Z`);
}
