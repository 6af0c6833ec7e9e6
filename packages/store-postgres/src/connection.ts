import { AglError } from "@agl/types";
import pg from "pg";

declare module "pg" {
  interface Client {
    ref(): void;
    unref(): void;
  }
}

export type Values = (string | number | null | string[])[];

/** How long the database may be silent before its connection is taken for dead. */
const SILENCE_MS = 30_000;

// The lock of a client that has vanished must lapse well within a runner's lease. Every query has an index, and a plan
// made while a table was small must not go on scanning it.
const SETTINGS = `SET idle_in_transaction_session_timeout = '10s'; SET default_transaction_isolation = 'read committed';
  SET enable_seqscan = off; SET jit = off`;

/** One pipelined session: statements go out without waiting for each other, and a read waits for all before it. */
export class Connection {
  readonly #client: pg.Client;
  readonly #names = new Map<string, string>();
  #unanswered: Promise<unknown>[] = [];

  constructor(
    url: string,
    private readonly schema: string,
  ) {
    try {
      this.#client = new pg.Client({
        connectionString: url,
        fallback_application_name: "agl",
        pipeline: true,
        keepAlive: true,
        connectionTimeoutMillis: 10_000,
        query_timeout: SILENCE_MS,
      });
    } catch (error) {
      // With no `cause`, which could hold the password.
      const problem = `The PostgreSQL URL cannot be used (${(error as Error).message}).`;
      throw new AglError("AGL_INVALID_OPTION", `${problem} Percent-encode any / ? or # in its password.`);
    }
    this.#client.on("error", () => {}); // The next statement fails too.
  }

  /** `onNotice` hears what any session sends on the schema's channel. */
  async open(onNotice: (payload?: string) => void): Promise<void> {
    this.#client.on("notification", ({ payload }) => onNotice(payload));
    await this.#client.connect().catch(this.#fail);
    this.script(`${SETTINGS}; SET search_path = "${this.schema}"; LISTEN "${this.schema}"`);
  }

  /** Statements with no parameters. A failure surfaces at the next `rows` or `settle`, as does one of `send`. */
  script(sql: string): void {
    this.#query({ text: sql });
  }

  send(text: string, ...values: Values): void {
    this.#submit(text, values);
  }

  async rows<Row extends unknown[]>(text: string, ...values: Values): Promise<Row[]> {
    const result = this.#submit(text, values);
    await this.settle();
    return (await result.catch(this.#fail)).rows as Row[];
  }

  async settle(): Promise<void> {
    await Promise.all(this.#unanswered.splice(0)).catch(this.#fail);
  }

  /** An idle store must not keep its process alive. */
  setBusy(isBusy: boolean): void {
    if (isBusy) this.#client.ref();
    else this.#client.unref();
  }

  /** Rolls back whatever is open. It does not wait, since the other end may be gone. */
  close(): void {
    this.#client.end().catch(() => {});
    this.setBusy(false);
  }

  #submit(text: string, values: Values) {
    const name = this.#names.get(text) ?? `agl${this.#names.size}`;
    this.#names.set(text, name);
    return this.#query({ name, text, values });
  }

  #query(query: pg.QueryConfig) {
    // Statements that are sent together leave in one packet, which wakes the database once.
    const { stream } = this.#client.connection;
    stream.cork();
    process.nextTick(() => stream.uncork());
    const result = this.#client.query({ ...query, rowMode: "array" });
    result.catch(() => {});
    this.#unanswered.push(result);
    return result;
  }

  readonly #fail = (cause: Error): never => {
    const { host, port, database } = this.#client;
    throw new DatabaseFailure(`PostgreSQL at ${host}:${port}/${database}`, cause);
  };
}

/** A lost connection, a restart, a failover, too many clients, a deadlock, or a race to insert one id. */
const PASSING_STATES = /^(08|57P0[123]|25P03|25006|53300|40|23505)/;

export class DatabaseFailure extends Error {
  /** The SQLSTATE, if the database gave an answer. */
  readonly state: string | undefined;

  constructor(
    private readonly place: string,
    cause: NodeJS.ErrnoException,
  ) {
    super(cause.message || cause.code, { cause });
    this.state = cause instanceof pg.DatabaseError ? cause.code : undefined;
  }

  get mayPass(): boolean {
    return this.state === undefined || PASSING_STATES.test(this.state);
  }

  explain(): AglError {
    const error = (code: AglError["code"], problem: string, remedy: string) =>
      new AglError(code, `${this.place} ${problem} (${this.message}). ${remedy}`, { cause: this.cause });
    // The driver itself turns down a login that needs a password and has none.
    if (this.state?.startsWith("28") || this.message.startsWith("SASL")) {
      return error("AGL_UNAUTHORIZED", "refused the login", "Check the URL's user, and its password or PGPASSWORD.");
    }
    if (this.state === "42501") {
      return error(
        "AGL_UNAUTHORIZED",
        "refused access",
        "Grant the user CREATE on the database, or give it the schema.",
      );
    }
    if (this.state === "3D000") return error("AGL_NOT_FOUND", "has no such database", "Create it with `createdb`.");
    if (this.state === "42P07") {
      return error("AGL_CONFLICT", "has another program's tables", "Name an empty schema with `?schema=` in the URL.");
    }
    if (this.mayPass) return error("AGL_UNAVAILABLE", "cannot be reached", "Check the URL, and that it is running.");
    const remedy = this.state === "53100" ? "Free some space on its disk" : "See the database's log";
    return error("AGL_STORAGE", "failed", `${remedy}. Earlier writes are safe.`);
  }
}
