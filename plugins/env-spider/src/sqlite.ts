import initialise, { type Database, type PreparedStatement } from "@sqlite.org/sqlite-wasm";
import { ImageCache, refuse } from "./image.js";
import { type Cell, decode } from "./python.js";
import { hasSecondStatement, isEmpty } from "./sql-text.js";

/** The most that SQLite may allocate for a query, and again the most that its rows may hold. */
const MEMORY_BYTES = 2 ** 28;
/** About what a cell costs beside its content. */
const CELL_BYTES = 32;
/** These pragmas outlast their connection. */
const GLOBAL_PRAGMA = /_(heap_limit|directory)$/i;

export interface Table {
  columns: string[];
  rows: Cell[][];
  /** Whether the query has rows beyond `maxRows`. */
  hasMore: boolean;
  /** Why the query failed, or null. */
  error: string | null;
}

export const failed = (error: string): Table => ({ columns: [], rows: [], hasMore: false, error });

const { capi, oo1, wasm, config } = await initialise();
// A failing query is an ordinary result, which SQLite would log.
Object.assign(config, { warn() {} });
new oo1.DB().exec(`PRAGMA hard_heap_limit = ${MEMORY_BYTES}`).close();
const images = new ImageCache(wasm);

/** Runs one statement on a new connection, and calls `onStart` as it begins. Only a fault of the file throws. */
export function select(path: string, sql: string, maxRows: number, onStart: () => void): Table {
  const db = connect(path);
  // Some pragmas write, and still report that they only read.
  let mayWrite = /pragma/i.test(sql);
  try {
    onStart();
    if (sql.includes("\0")) return failed("the query contains a null character");
    if (hasSecondStatement(sql)) return failed("only one statement can be run at a time");
    if (isEmpty(sql)) return { columns: [], rows: [], hasMore: false, error: null };
    const statement = db.prepare(sql);
    mayWrite ||= !capi.sqlite3_stmt_readonly(statement);
    if (statement.parameterCount > 0) return failed("the query has a parameter with no value");
    return fetchRows(statement, maxRows);
  } catch (error) {
    return failed(messageOf(error));
  } finally {
    db.close();
    if (mayWrite) images.drop();
  }
}

function connect(path: string): Database {
  const { pointer, size, capacity } = images.load(path);
  const db = new oo1.DB();
  try {
    db.checkRc(capi.sqlite3_deserialize(db, "main", pointer, size, capacity, 0));
    // A fifth of Spider's queries put strings in double quotes.
    capi.sqlite3_db_config(db, capi.SQLITE_DBCONFIG_DQS_DML, 1, 0);
    capi.sqlite3_db_config(db, capi.SQLITE_DBCONFIG_DQS_DDL, 1, 0);
    capi.sqlite3_limit(db, capi.SQLITE_LIMIT_ATTACHED, 0);
    db.exec("SELECT 1 FROM sqlite_schema LIMIT 1");
    capi.sqlite3_set_authorizer(db, authorise, 0);
    return db;
  } catch (error) {
    db.close();
    throw refuse(path, `cannot be read (${messageOf(error)}). Check it with \`PRAGMA integrity_check\`.`);
  }
}

function authorise(_: unknown, action: number, name: string | 0) {
  const isGlobal = action === capi.SQLITE_PRAGMA && GLOBAL_PRAGMA.test(String(name));
  return isGlobal || action === capi.SQLITE_ATTACH ? capi.SQLITE_DENY : capi.SQLITE_OK;
}

function fetchRows(statement: PreparedStatement, maxRows: number): Table {
  const columns = statement.columnCount > 0 ? statement.getColumnNames() : [];
  const rows: Cell[][] = [];
  let bytes = 0;
  while (statement.step()) {
    if (rows.length === maxRows) return { columns, rows, hasMore: true, error: null };
    const row = columns.map((_, index) => readCell(statement.pointer as number, index));
    for (const cell of row)
      bytes += CELL_BYTES + (typeof cell === "string" || cell instanceof Uint8Array ? cell.length : 0);
    if (bytes > MEMORY_BYTES) return failed("out of memory");
    rows.push(row);
  }
  return { columns, rows, hasMore: false, error: null };
}

function readCell(statement: number, index: number): Cell {
  const type = capi.sqlite3_column_type(statement, index);
  if (type === capi.SQLITE_NULL) return null;
  if (type === capi.SQLITE_INTEGER) return BigInt(capi.sqlite3_column_int64(statement, index));
  if (type === capi.SQLITE_FLOAT) return capi.sqlite3_column_double(statement, index);
  const start = Number(capi.sqlite3_column_blob(statement, index));
  const length = capi.sqlite3_column_bytes(statement, index);
  // A zeroblob takes its memory only when it is read.
  if (start === 0 && length > 0) throw new Error("out of memory");
  const bytes = Buffer.from(wasm.heap8u().buffer, start, length);
  return type === capi.SQLITE_TEXT ? decode(bytes) : new Uint8Array(bytes);
}

const messageOf = (error: unknown) => (error as Error).message.replace(/^.*?sqlite3 result code \d+: /, "");
