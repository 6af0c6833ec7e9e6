import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AglError } from "@agl/types";
import { makeFolder } from "@agl/utils";
import type Database from "libsql";

/** libsql aborts the process when it is given a boolean. */
export type Parameter = string | number | null;

const LOCK_PATIENCE_MS = 30_000;

/** libsql, with its statements cached, its locks awaited and its errors explained. */
export class Connection {
  readonly #statements = new Map<string, Database.Statement>();

  private constructor(
    readonly path: string,
    private readonly db: Database.Database,
  ) {}

  static async open(path: string): Promise<Connection> {
    const { default: Database } = await import("libsql").catch((cause) => {
      const problem = `The SQLite store cannot load its library, libsql, on ${process.platform} ${process.arch}.`;
      const remedy =
        process.platform === "win32" && process.arch === "arm64"
          ? "It has no build for Windows on Arm: install Node's x64 build, which Windows emulates, or use WSL."
          : "Install again on this machine, with optional dependencies.";
      throw new AglError("AGL_UNAVAILABLE", `${problem} ${remedy} Or set \`store\` to another.`, { cause });
    });
    try {
      await makeFolder(dirname(path));
      return new Connection(path, new Database(path));
    } catch (cause) {
      const remedy = "Give the path of a file, in a folder that you can write to.";
      throw new AglError("AGL_STORAGE", `Cannot open the store ${path}. ${remedy}`, { cause });
    }
  }

  exec(sql: string): void {
    this.db.exec(sql);
  }

  /** The number of rows changed. */
  run(sql: string, ...parameters: Parameter[]): number {
    return this.#statement(sql).run(parameters).changes;
  }

  /** The first column of the first row. A statement must be read either by this or by `column`, never by both. */
  value<T>(sql: string, ...parameters: Parameter[]): T | undefined {
    return (this.#statement(sql).get(parameters) as [T] | undefined)?.[0];
  }

  column<T>(sql: string, ...parameters: Parameter[]): T[] {
    return (this.#statement(sql).all(parameters) as [T][]).map(([value]) => value);
  }

  transaction<T>(access: "read" | "write", work: () => T | Promise<T>): Promise<T> {
    return this.patiently(async () => {
      this.exec(access === "write" ? "BEGIN IMMEDIATE" : "BEGIN");
      try {
        const result = await work();
        this.exec("COMMIT");
        return result;
      } finally {
        if (this.db.inTransaction) this.exec("ROLLBACK");
      }
    });
  }

  /** Tries again while another connection holds the lock. SQLite's own waiting would block the event loop. */
  async patiently<T>(work: () => T | Promise<T>): Promise<T> {
    const giveUpAt = Date.now() + LOCK_PATIENCE_MS;
    for (let tries = 1; ; tries++) {
      try {
        return await work();
      } catch (error) {
        const code = sqliteCode(error);
        if (code === undefined) throw error;
        this.#forgetStatements();
        if (!code.startsWith("SQLITE_BUSY") || Date.now() > giveUpAt) throw this.#explain(code, error as Error);
        await sleep(Math.random() * Math.min(tries, 10));
      }
    }
  }

  /** Differs after another connection has committed, and is undefined while the file cannot be read. */
  dataVersion(): number | undefined {
    try {
      return this.value("PRAGMA data_version");
    } catch {
      this.#forgetStatements();
      return undefined;
    }
  }

  /** Moves the log into the file and empties it, so that the file alone can be copied. Gives whether it could. */
  checkpoint(): boolean {
    try {
      return this.value("PRAGMA wal_checkpoint(TRUNCATE)") === 0;
    } catch {
      // With no room for it, the writes stay in the log, where the next reader finds them.
      this.#forgetStatements();
      return false;
    }
  }

  close(): void {
    this.#forgetStatements();
    this.db.close();
  }

  #statement(sql: string): Database.Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.db.prepare(sql);
      if (statement.columns().length > 0) statement.raw();
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  /** libsql does not reset a statement that has failed, and would run it again with its old parameters. */
  #forgetStatements(): void {
    this.#statements.clear();
  }

  #explain(code: string, cause: Error): AglError {
    const error = (kind: AglError["code"], problem: string) =>
      new AglError(kind, `The store ${this.path} ${problem}`, { cause });
    if (code.startsWith("SQLITE_BUSY")) {
      return error(
        "AGL_UNAVAILABLE",
        `has been locked for ${LOCK_PATIENCE_MS / 1000} s. Close the program that holds it.`,
      );
    }
    if (code === "SQLITE_NOTADB") return error("AGL_INVALID_INPUT", "is not a SQLite file. Give another path.");
    if (code.startsWith("SQLITE_CORRUPT"))
      return error("AGL_STORAGE", "is damaged. Restore a copy, or give another path.");
    const remedy = /FULL|IOERR/.test(code) ? "The disk may be full: free some space" : "Check the file's permissions";
    return error(
      "AGL_STORAGE",
      `could not be written (${cause.message}). ${remedy} and try again. Earlier writes are safe.`,
    );
  }
}

function sqliteCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === "string" && code.startsWith("SQLITE_") ? code : undefined;
}
