import type { Entry, Records, Scope, Tables } from "@agl/store-core";
import { isFinished, type RolloutQuery, type Span } from "@agl/types";
import type { Connection, Values } from "./connection.js";
import { COLUMNS, HeldRows, type Selected } from "./held-rows.js";

/** The tables as one transaction sees them. Its writes are gathered, and sent before any query that could see them. */
export class PostgresTables implements Tables {
  /** Whether another process may be waiting for something that was written. */
  hasNews = false;
  readonly #held: HeldRows;
  readonly #lock: string;
  /** By kind and id. A worker's record is only a report, so it is not locked, and the last writer wins. */
  readonly #records = new Map<string, string | undefined>();
  readonly #changedRecords = new Map<string, { kind: string; id: string; record: string }>();
  /** The front of each queue, read once for all of the transaction's claims. `isAll` if nothing waits behind it. */
  readonly #fronts = new Map<string | undefined, { ids: Set<string>; isAll: boolean }>();
  #otherClaims = 0;
  #holdsImages = false;

  constructor(
    private readonly db: Connection,
    access: "read" | "write",
  ) {
    this.#held = new HeldRows(db);
    this.#lock = access === "write" ? "FOR UPDATE" : "";
  }

  async hold(scope: Scope): Promise<void> {
    this.#otherClaims = Math.max(0, scope.requestIds.length - 1);
    if (scope.resourcesIds.length > 0) {
      this.db.send("SELECT pg_advisory_xact_lock(hashtext('agl resources ' || current_schema()))");
    }
    await Promise.all([this.#held.load(scope, this.#lock), this.#loadRecords("worker", scope.workerIds)]);
  }

  /** Sends all that has not been sent. */
  finish(): void {
    this.#held.flush();
    if (this.#changedRecords.size === 0) return;
    this.db.send(
      `INSERT INTO records (kind, id, record) SELECT kind, id, record FROM json_populate_recordset(NULL::records, $1)
       ON CONFLICT (kind, id) DO UPDATE SET record = excluded.record`,
      JSON.stringify([...this.#changedRecords.values()]),
    );
    this.#changedRecords.clear();
  }

  async getEntries(ids: string[]): Promise<Entry[]> {
    const { rows } = this.#held;
    const held = ids.flatMap((id) => rows.get(id) ?? []).map(({ entry }): Entry => JSON.parse(entry));
    const others = ids.filter((id) => !rows.has(id));
    if (others.length === 0) return held;
    return held.concat(await this.#parsed<Entry>("SELECT entry FROM rollouts WHERE id = ANY($1)", others));
  }

  putEntry(entry: Entry): void {
    this.#held.put(entry);
    if (entry.ticket === null) this.#leaveQueue(entry.rollout.id);
    else this.#fronts.clear();
    this.hasNews ||= entry.ticket !== null || isFinished(entry.rollout);
  }

  deleteEntry(id: string): void {
    this.#held.delete(id);
    this.#leaveQueue(id);
    this.hasNews = true;
  }

  async findIds({ limit, offset = 0, ...filter }: RolloutQuery): Promise<string[]> {
    if (filter.ids?.length === 0) return [];
    const [where, values] = conditions(filter);
    // Adding 0 keeps the planner from walking the whole table in order, where a filter has an index of its own.
    const order = values.length > 0 ? "number + 0" : "number";
    const paging = `LIMIT $${values.length + 1} OFFSET $${values.length + 2}`;
    const sql = `SELECT id FROM rollouts WHERE ${where} ORDER BY ${order} ${paging}`;
    return (await this.#select<[string]>(sql, ...values, limit ?? null, offset)).flat();
  }

  count(filter: RolloutQuery): Promise<number> {
    const [where, values] = conditions(filter);
    return this.#number(`SELECT count(*) FROM rollouts WHERE ${where}`, ...values);
  }

  async firstQueued(limit: number, queue?: string): Promise<Entry[]> {
    const front = this.#fronts.get(queue);
    if (front && (front.isAll || front.ids.size >= limit)) return this.getEntries([...front.ids].slice(0, limit));
    const first = "ticket IS NOT NULL ORDER BY priority DESC, ticket LIMIT $1";
    const wanted = limit + this.#otherClaims;
    const entries = await (queue === undefined
      ? this.#take(first, wanted)
      : this.#take(`queue = $2 AND ${first}`, wanted, queue));
    this.#fronts.set(queue, { ids: new Set(entries.map(({ rollout }) => rollout.id)), isAll: entries.length < wanted });
    return entries.slice(0, limit);
  }

  firstDue(limit: number): Promise<Entry[]> {
    return this.#take("deadline IS NOT NULL ORDER BY deadline LIMIT $1", limit);
  }

  claimedBy(requestId: string): Entry[] {
    return [...this.#held.rows.values()].flatMap((row) => (row?.requestId === requestId ? JSON.parse(row.entry) : []));
  }

  getSequence(rolloutId: string): number | undefined {
    return this.#held.rows.get(rolloutId)?.sequence;
  }

  setSequence(rolloutId: string, last: number): void {
    this.#held.setSequence(rolloutId, last);
  }

  addSpan(span: Span): boolean {
    return this.#held.addSpan(span);
  }

  getSpans(rolloutId: string): Promise<Span[]> {
    return this.#parsed("SELECT span FROM spans WHERE rollout_id = $1 ORDER BY number", rolloutId);
  }

  async getRecord<Kind extends keyof Records>(kind: Kind, id: string): Promise<Records[Kind] | undefined> {
    if (kind === "imageUses") this.#holdImages();
    const isNew = (id: string) => !this.#records.has(`${kind} ${id}`);
    // When one attempt's end asks for its worker, the others that share the transaction are likely to ask next.
    if (isNew(id))
      await this.#loadRecords(kind, [id, ...(kind === "worker" ? this.#held.workerIds : [])].filter(isNew));
    const json = this.#records.get(`${kind} ${id}`);
    return json === undefined ? undefined : JSON.parse(json);
  }

  putRecord<Kind extends keyof Records>(kind: Kind, id: string, value: Records[Kind]): void {
    const record = JSON.stringify(value);
    this.#records.set(`${kind} ${id}`, record);
    this.#changedRecords.set(`${kind} ${id}`, { kind, id, record });
  }

  deleteRecord(kind: keyof Records, id: string): void {
    this.#records.set(`${kind} ${id}`, undefined);
    this.#changedRecords.delete(`${kind} ${id}`);
    this.db.send("DELETE FROM records WHERE kind = $1 AND id = $2", kind, id);
  }

  listRecords<Kind extends keyof Records>(kind: Kind): Promise<Records[Kind][]> {
    this.finish();
    return this.#parsed("SELECT record FROM records WHERE kind = $1 ORDER BY number", kind);
  }

  async totals(): Promise<{ attempts: number; spans: number }> {
    return {
      attempts: await this.#number("SELECT sum(attempts) FROM rollouts"),
      spans: await this.#number("SELECT count(*) FROM spans"),
    };
  }

  /** Servers count an image's uses in turn. A new image has no row to lock, so one lock stands for them all. */
  #holdImages(): void {
    if (!this.#holdsImages) this.db.send("SELECT pg_advisory_xact_lock(hashtext('agl images ' || current_schema()))");
    this.#holdsImages = true;
  }

  #leaveQueue(id: string): void {
    for (const { ids } of this.#fronts.values()) ids.delete(id);
  }

  /** The first matches that no other server has locked, so that claims never wait for each other. */
  async #take(rest: string, ...values: Values): Promise<Entry[]> {
    const lock = this.#lock && `${this.#lock} SKIP LOCKED`;
    const selected = await this.#select<Selected>(`SELECT ${COLUMNS} FROM rollouts WHERE ${rest} ${lock}`, ...values);
    this.#held.add(selected);
    return selected.map(([, entry]) => JSON.parse(entry));
  }

  async #loadRecords(kind: string, ids: string[]): Promise<void> {
    if (ids.length === 0) return;
    const sql = "SELECT id, record FROM records WHERE kind = $1 AND id = ANY($2)";
    const found = new Map(await this.db.rows<[string, string]>(sql, kind, ids));
    for (const id of ids) this.#records.set(`${kind} ${id}`, found.get(id));
  }

  #select<Row extends unknown[]>(sql: string, ...values: Values): Promise<Row[]> {
    this.#held.flush();
    return this.db.rows<Row>(sql, ...values);
  }

  async #parsed<T>(sql: string, ...values: Values): Promise<T[]> {
    return (await this.#select<[string]>(sql, ...values)).map(([json]) => JSON.parse(json));
  }

  async #number(sql: string, ...values: Values): Promise<number> {
    return Number((await this.#select(sql, ...values))[0]?.[0]);
  }
}

function conditions({ ids, statuses, queue, runId, groupId }: RolloutQuery): [string, Values] {
  const given = Object.entries({
    "id = ANY(?)": ids,
    "status = ANY(?)": statuses,
    "queue = ?": queue,
    "run_id = ?": runId,
    "group_id = ?": groupId,
  }).filter((condition): condition is [string, string | string[]] => condition[1] !== undefined);
  const where = given.map(([sql], index) => sql.replace("?", () => `$${index + 1}`));
  return [where.join(" AND ") || "true", given.map(([, value]) => value)];
}
