import { AglError, failureOf, isObject } from "@agl/types";
import { columnLabel, invalid, MAX_BYTES, MAX_ROWS, overLimit, type Table } from "./table.js";

/** Reads a task from each row, with values that JSON can hold. */
export async function readParquet(path: string, bytes: Buffer): Promise<Table> {
  const { parquetMetadata, parquetReadObjects } = await import("hyparquet");
  const { compressors } = await import("hyparquet-compressors");
  const file = new Uint8Array(bytes).buffer;
  const parsers = { dateFromDays: (days: number) => new Date(days * 86_400_000).toISOString().split("T")[0] };
  try {
    const metadata = parquetMetadata(file);
    const groups = metadata.row_groups;
    if (groups.reduce((total, group) => total + group.num_rows, 0n) > MAX_ROWS) throw overLimit(path, "rows");
    if (groups.reduce((total, group) => total + group.total_byte_size, 0n) > MAX_BYTES) throw overLimit(path, "bytes");
    const rows = await parquetReadObjects({ file, metadata, compressors, parsers, utf8: false });
    return { rows: rows.map(toJson), locate: (index) => `${path}, row ${index + 1}`, label: columnLabel };
  } catch (cause) {
    if (AglError.is(cause)) throw cause;
    const problem = `this cannot be read as Parquet (${failureOf(cause).message}).`;
    throw invalid(path, `${problem} If it is a Git LFS pointer or a partial download, fetch it again.`, cause);
  }
}

/** Converts in place, since a million rows are costly to copy. */
function toJson(value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  // NaN is how pandas marks a missing number.
  if (value === undefined || Number.isNaN(value)) return null;
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (Array.isArray(value)) return value.map(toJson);
  if (isObject(value)) for (const key of Object.keys(value)) value[key] = toJson(value[key]);
  return value;
}
