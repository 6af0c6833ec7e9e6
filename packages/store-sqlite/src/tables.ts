import type { Entry, Records, Tables } from "@agl/store-core";
import type { RolloutQuery, Span } from "@agl/types";
import type { Connection, Parameter } from "./connection.js";

/** A list is bound as one JSON array, so that one statement serves every length. */
const IN_LIST = "IN (SELECT value FROM json_each(?))";
const NUMBER_OF_ID = "(SELECT number FROM rollouts WHERE id = ?)";

export class SqliteTables implements Tables {
  constructor(private readonly db: Connection) {}

  getEntries(ids: string[]): Entry[] {
    if (ids.length !== 1) return this.#parsed(`SELECT entry FROM rollouts WHERE id ${IN_LIST}`, JSON.stringify(ids));
    // Nearly every write begins here, and reading a single value takes a third of the time.
    const json = this.db.value<string>("SELECT entry FROM rollouts WHERE id = ?", ...ids);
    return json === undefined ? [] : [JSON.parse(json)];
  }

  putEntry(entry: Entry): void {
    const { id, status, queue, priority, runId, groupId } = entry.rollout;
    const { ticket, deadline, claim, attempts } = entry;
    const indexed = [id, status, queue, priority, runId, groupId, ticket, deadline, claim?.requestId ?? null];
    const row = [...indexed, attempts.length, JSON.stringify(entry)];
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
    const sql = "SELECT coalesce(last, 0) FROM rollouts LEFT JOIN sequences ON rollout = number WHERE id = ?";
    return this.db.value(sql, rolloutId);
  }

  setSequence(rolloutId: string, last: number): void {
    this.db.run(`REPLACE INTO sequences VALUES (${NUMBER_OF_ID}, ?)`, rolloutId, last);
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

  listRecords<Kind extends keyof Records>(kind: Kind): Records[Kind][] {
    return this.#parsed("SELECT record FROM records WHERE kind = ? ORDER BY number", kind);
  }

  totals(): { attempts: number; spans: number } {
    return {
      attempts: this.db.value<number>("SELECT sum(attempts) FROM rollouts") ?? 0,
      spans: this.db.value<number>("SELECT count(*) FROM spans") ?? 0,
    };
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
