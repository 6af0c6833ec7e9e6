import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Scope, Storage, Tables } from "@agl/store-core";
import { Connection, DatabaseFailure } from "./connection.js";
import { migrate } from "./migrations.js";
import { PostgresTables } from "./tables.js";

/** Notices that come this close together are handled as one. */
const GATHER_MS = 10;
/** For what no notice tells of: a new deadline, a row skipped while it was locked, or news sent during an outage. */
const RECHECK_MS = 1000;

export class PostgresStorage implements Storage {
  readonly #id = randomUUID();
  #db: Connection | undefined;
  #hasConnected = false;
  #commits = 0;
  #onChange = () => {};
  #recheck: NodeJS.Timeout | undefined;
  #gathering: NodeJS.Timeout | undefined;

  constructor(private readonly settings: { url: string; schema: string; retrySeconds: number }) {}

  transaction<T>(work: (tables: Tables) => Promise<T>, access: "read" | "write", scope: Scope): Promise<T> {
    if (access === "write") return this.#write(work, scope);
    return this.#patiently(async (db) => {
      const tables = new PostgresTables(db, access);
      await tables.hold(scope);
      return work(tables);
    });
  }

  watch(onChange: () => void): void {
    this.#onChange = onChange;
    this.#recheck = setInterval(onChange, RECHECK_MS).unref();
  }

  async close(): Promise<void> {
    clearInterval(this.#recheck);
    this.#onChange = () => {};
    this.#db?.setBusy(true);
    // If this fails, one short row stays behind.
    await this.#db?.rows("DELETE FROM writers WHERE id = $1", this.#id).catch(() => {});
    this.#db?.close();
  }

  /**
   * A connection can break after COMMIT is sent and before it is answered. So each transaction writes its number in
   * this store's row, and a second try that finds the number there returns the first try's result.
   */
  #write<T>(work: (tables: Tables) => Promise<T>, scope: Scope): Promise<T> {
    const number = ++this.#commits;
    let earlier: { result: T } | undefined;
    return this.#patiently(async (db) => {
      const tables = new PostgresTables(db, "write");
      db.script("BEGIN");
      const numbering = db.rows(
        `INSERT INTO writers VALUES ($1, $2)
         ON CONFLICT (id) DO UPDATE SET last_commit = $2 WHERE writers.last_commit < $2 RETURNING 1`,
        this.#id,
        number,
      );
      const [numbered] = await Promise.all([numbering, tables.hold(scope)]);
      if (numbered.length > 0 || !earlier) {
        earlier = { result: await work(tables) };
        tables.finish();
      }
      if (tables.hasNews) db.send("SELECT pg_notify($1, $2)", this.settings.schema, this.#id);
      db.script("COMMIT");
      await db.settle();
      return earlier.result;
    });
  }

  /** Starts again on a new connection after a failure that may pass. */
  async #patiently<T>(work: (db: Connection) => Promise<T>): Promise<T> {
    let failingSince: number | undefined;
    for (let tries = 0; ; tries++) {
      try {
        const db = this.#db ?? (await this.#connect());
        db.setBusy(true);
        const result = await work(db);
        db.setBusy(false);
        return result;
      } catch (error) {
        this.#db?.close();
        this.#db = undefined;
        if (!(error instanceof DatabaseFailure)) throw error;
        failingSince ??= Date.now();
        // A database that has never answered is more likely a wrong address than a restart.
        const isWorthWaiting = error.mayPass && (this.#hasConnected || error.state !== undefined);
        const isLate = tries > 0 && Date.now() - failingSince >= this.settings.retrySeconds * 1000;
        if (!isWorthWaiting || isLate) throw error.explain();
        await sleep(Math.min(2 ** tries, 500) * (1 + Math.random()));
      }
    }
  }

  async #connect(): Promise<Connection> {
    const { url, schema } = this.settings;
    const db = new Connection(url, schema);
    this.#db = db;
    await db.open((sender) => sender === this.#id || this.#gather());
    await migrate(db, schema);
    this.#hasConnected = true;
    return db;
  }

  #gather(): void {
    this.#gathering ??= setTimeout(() => {
      this.#gathering = undefined;
      this.#onChange();
    }, GATHER_MS).unref();
  }
}
