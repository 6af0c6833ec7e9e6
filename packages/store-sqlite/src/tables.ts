import type { Entry, Records, Tables } from "@agl/store-core";
import type { RolloutQuery, Span } from "@agl/types";
import { LRUCache } from "lru-cache";
import type { Connection, Parameter } from "./connection.js";

/** A list is bound as one JSON array, so that one statement serves every length. */
const IN_LIST = "IN (SELECT value FROM json_each(?))";
const NUMBER_OF_ID = "(SELECT number FROM rollouts WHERE id = ?)";

/** Characters of JSON, which is room for the entries in hand of thousands of workers. */
const CACHE_SIZE = 8_000_000;

interface Row {
  entry: string;
  sequence: number;
}

export class SqliteTables implements Tables {
  /** Rollouts as they stand in the file. Every span asks for its own several times, and a query is slow. */
  readonly #rows = new LRUCache<string, Row>({ maxSize: CACHE_SIZE, sizeCalculation: ({ entry }) => entry.length });
  /** The file's version after the last transaction, if that one committed. */
  #version: number | undefined;
  #hasDeleted = false;

  constructor(private readonly db: Connection) {}

  async transaction<T>(access: "read" | "write", work: (tables: Tables) => Promise<T>): Promise<T> {
    let version: number | undefined;
    const result = await this.db.transaction(access, () => {
      version = this.db.dataVersion();
      // Another process may have written, or what was kept may have been rolled back.
      if (version === undefined || version !== this.#version) this.#rows.clear();
      this.#version = undefined;
      return work(this);
    });
    this.#version = version;
    this.erase();
    return result;
  }

  /** The log keeps old copies of what was deleted. It cannot be emptied while another process reads, so ask again. */
  erase(): void {
    this.#hasDeleted &&= !this.db.checkpoint();
  }

  getEntries(ids: string[]): Entry[] {
    if (ids.length !== 1) return this.#parsed(`SELECT entry FROM rollouts WHERE id ${IN_LIST}`, JSON.stringify(ids));
    const row = this.#row(ids[0] as string);
    return row ? [JSON.parse(row.entry)] : [];
  }

  putEntry(entry: Entry): void {
    const { id, status, queue, priority, runId, groupId } = entry.rollout;
    const { ticket, deadline, claim, attempts } = entry;
    const indexed = [id, status, queue, priority, runId, groupId, ticket, deadline, claim?.requestId ?? null];
    const json = JSON.stringify(entry);
    const row = [...indexed, attempts.length, json];
    const kept = this.#rows.get(id);
    if (kept) this.#rows.set(id, { ...kept, entry: json });
    // SQLite rewrites the index of every column that is set, changed or not. A heartbeat leaves most of them alone.
    const renewed = this.db.run(
      `UPDATE rollouts SET deadline = ?8, attempts = ?10, entry = ?11 WHERE id = ?1
       AND (status, queue, priority, run_id, group_id, ticket, request_id) IS (?2, ?3, ?4, ?5, ?6, ?7, ?9)`,
      ...row,
    );
    if (renewed > 0) return;
    this.db.run(
      `INSERT INTO rollouts (id, status, queue, priority, run_id, group_id, ticket, deadline, request_id, attempts, entry)
       VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
       ON CONFLICT (id) DO UPDATE SET status = ?2, queue = ?3, priority = ?4, run_id = ?5, group_id = ?6, ticket = ?7,
         deadline = ?8, request_id = ?9, attempts = ?10, entry = ?11`,
      ...row,
    );
  }

  deleteEntry(id: string): void {
    this.#rows.delete(id);
    this.#hasDeleted = true;
    this.db.run(`DELETE FROM spans WHERE rollout = ${NUMBER_OF_ID}`, id);
    this.db.run(`DELETE FROM sequences WHERE rollout = ${NUMBER_OF_ID}`, id);
    this.db.run("DELETE FROM rollouts WHERE id = ?", id);
  }

  findIds({ limit = -1, offset = 0, ...filter }: RolloutQuery): string[] {
    const [where, values] = conditions(filter);
    const sql = `SELECT id FROM rollouts WHERE ${where} ORDER BY number LIMIT ? OFFSET ?`;
    return this.db.column(sql, ...values, limit, offset);
  }

  count(filter: RolloutQuery): number {
    const [where, values] = conditions(filter);
    return this.db.value<number>(`SELECT count(*) FROM rollouts WHERE ${where}`, ...values) ?? 0;
  }

  firstQueued(limit: number, queue?: string): Entry[] {
    const first = "ticket IS NOT NULL ORDER BY priority DESC, ticket LIMIT ?";
    return queue === undefined
      ? this.#parsed(`SELECT entry FROM rollouts WHERE ${first}`, limit)
      : this.#parsed(`SELECT entry FROM rollouts WHERE queue = ? AND ${first}`, queue, limit);
  }

  firstDue(limit: number): Entry[] {
    return this.#parsed("SELECT entry FROM rollouts WHERE deadline IS NOT NULL ORDER BY deadline LIMIT ?", limit);
  }

  claimedBy(requestId: string): Entry[] {
    return this.#parsed("SELECT entry FROM rollouts WHERE request_id = ?", requestId);
  }

  getSequence(rolloutId: string): number | undefined {
    return this.#row(rolloutId)?.sequence;
  }

  setSequence(rolloutId: string, last: number): void {
    this.db.run(`REPLACE INTO sequences VALUES (${NUMBER_OF_ID}, ?)`, rolloutId, last);
    const kept = this.#rows.get(rolloutId);
    if (kept) kept.sequence = last;
  }

  addSpan(span: Span): boolean {
    const sql = `INSERT INTO spans VALUES (NULL, ${NUMBER_OF_ID}, ?, ?, ?) ON CONFLICT DO NOTHING`;
    return this.db.run(sql, span.rolloutId, span.attemptId, span.spanId, JSON.stringify(span)) > 0;
  }

  getSpans(rolloutId: string): Span[] {
    return this.#parsed(`SELECT span FROM spans WHERE rollout = ${NUMBER_OF_ID} ORDER BY number`, rolloutId);
  }

  getRecord<Kind extends keyof Records>(kind: Kind, id: string): Records[Kind] | undefined {
    const json = this.db.value<string>("SELECT record FROM records WHERE kind = ? AND id = ?", kind, id);
    return json === undefined ? undefined : JSON.parse(json);
  }

  putRecord<Kind extends keyof Records>(kind: Kind, id: string, record: Records[Kind]): void {
    const sql = "INSERT INTO records VALUES (NULL, ?1, ?2, ?3) ON CONFLICT (kind, id) DO UPDATE SET record = ?3";
    this.db.run(sql, kind, id, JSON.stringify(record));
  }

  deleteRecord(kind: keyof Records, id: string): void {
    this.db.run("DELETE FROM records WHERE kind = ? AND id = ?", kind, id);
  }

  listRecords<Kind extends keyof Records>(kind: Kind): Records[Kind][] {
    return this.#parsed("SELECT record FROM records WHERE kind = ? ORDER BY number", kind);
  }

  totals(): { attempts: number; spans: number } {
    return {
      attempts: this.db.value<number>("SELECT sum(attempts) FROM rollouts") ?? 0,
      spans: this.db.value<number>("SELECT count(*) FROM spans") ?? 0,
    };
  }

  #row(id: string): Row | undefined {
    const kept = this.#rows.get(id);
    if (kept) return kept;
    const entry = this.db.value<string>("SELECT entry FROM rollouts WHERE id = ?", id);
    if (entry === undefined) return undefined;
    const sequence = this.db.value<number>(`SELECT last FROM sequences WHERE rollout = ${NUMBER_OF_ID}`, id) ?? 0;
    const row = { entry, sequence };
    this.#rows.set(id, row);
    return row;
  }

  #parsed<T>(sql: string, ...parameters: Parameter[]): T[] {
    return this.db.column<string>(sql, ...parameters).map((json) => JSON.parse(json));
  }
}

function conditions({ ids, statuses, queue, runId, groupId }: RolloutQuery): [string, Parameter[]] {
  // A leading + keeps SQLite off a column's index, where ids or a group would narrow the search far more.
  const broad = ids || groupId !== undefined ? "+" : "";
  const given = Object.entries({
    [`id ${IN_LIST}`]: ids && JSON.stringify(ids),
    [`${broad}status ${IN_LIST}`]: statuses && JSON.stringify(statuses),
    [`${broad}run_id = ?`]: runId,
    "group_id = ?": groupId,
    "queue = ?": queue,
  }).filter((condition): condition is [string, string] => condition[1] !== undefined);
  return [given.map(([sql]) => sql).join(" AND ") || "true", given.map(([, value]) => value)];
}
