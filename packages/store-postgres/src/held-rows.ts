import { createHash } from "node:crypto";
import type { Entry, Scope } from "@agl/store-core";
import type { Span } from "@agl/types";
import type { Connection } from "./connection.js";

export const COLUMNS = "id, entry, sequence::float8, request_id";
export type Selected = [id: string, entry: string, sequence: number, requestId: string | null];

interface Row {
  entry: string;
  sequence: number;
  requestId: string | null;
  /** Of its spans in the transaction's scope, those that are stored. */
  spanKeys: Set<string>;
}

/** What is not yet sent for one rollout. */
interface Change {
  isNew?: boolean;
  columns?: object;
  sequence?: number;
  spans: { rollout_id: string; key: string; span: string }[];
}

/** Three ids of the longest kind would not fit in an index entry. */
const keyOf = ({ attemptId, spanId }: Scope["spans"][number]) =>
  createHash("sha256").update(`${attemptId}\n${spanId}`).digest("base64");

const FIELDS = "id, status, queue, priority, run_id, group_id, ticket, deadline, request_id, attempts, sequence, entry";
const INSERT = `INSERT INTO rollouts (${FIELDS}) SELECT ${FIELDS} FROM json_populate_recordset(NULL::rollouts, $1)`;
const REPLACE = `${INSERT} ON CONFLICT (id) DO UPDATE SET (${FIELDS}) = (${FIELDS.replace(/\w+/g, "excluded.$&")})`;
const APPEND = `WITH numbered AS (UPDATE rollouts SET sequence = ($2::jsonb ->> id)::bigint WHERE id = ANY($1))
  INSERT INTO spans (rollout_id, key, span) SELECT rollout_id, key, span FROM json_populate_recordset(NULL::spans, $3)`;

/**
 * The rollouts that one transaction has locked. They are read together and written together, so the number of round
 * trips does not grow with the number of calls that share the transaction.
 */
export class HeldRows {
  /** Null for one that does not exist. */
  readonly rows = new Map<string, Row | null>();
  readonly #changes = new Map<string, Change>();
  readonly #deleted: string[] = [];

  constructor(private readonly db: Connection) {}

  async load({ rolloutIds, requestIds, spans }: Scope, lock: string): Promise<void> {
    if (rolloutIds.length + requestIds.length === 0) return;
    for (const id of rolloutIds) this.rows.set(id, null);
    const [selected, stored] = await Promise.all([
      // Locks are taken in one order everywhere, so that two servers do not deadlock.
      this.db.rows<Selected>(
        `SELECT ${COLUMNS} FROM rollouts WHERE id = ANY($1) OR request_id = ANY($2) ORDER BY id || '' ${lock}`,
        [...this.rows.keys()],
        requestIds,
      ),
      spans.length === 0
        ? []
        : this.db.rows<[string, string]>(
            `SELECT * FROM unnest($1::text[], $2::text[]) AS wanted (id, key)
             WHERE (SELECT true FROM spans WHERE rollout_id = wanted.id AND key = wanted.key)`,
            spans.map(({ rolloutId }) => rolloutId),
            spans.map(keyOf),
          ),
    ]);
    this.add(selected);
    for (const [id, key] of stored) this.rows.get(id)?.spanKeys.add(key);
  }

  /** Those of the latest attempts. */
  get workerIds(): string[] {
    const entries = [...this.rows.values()].flatMap((row): Entry[] => (row ? [JSON.parse(row.entry)] : []));
    return entries.flatMap(({ attempts }) => attempts.at(-1)?.workerId ?? []);
  }

  add(selected: Selected[]): void {
    for (const [id, entry, sequence, requestId] of selected) {
      if (!this.rows.get(id)) this.rows.set(id, { entry, sequence, requestId, spanKeys: new Set() });
    }
  }

  put(entry: Entry): void {
    const { id, status, queue, priority, runId: run_id, groupId: group_id } = entry.rollout;
    const { ticket, deadline, attempts, claim } = entry;
    const [old, change] = [this.rows.get(id), this.#changeTo(id)];
    const requestId = claim?.requestId ?? null;
    this.rows.set(id, { sequence: 0, spanKeys: new Set(), ...old, entry: JSON.stringify(entry), requestId });
    change.isNew ||= !old;
    change.columns = { status, queue, priority, run_id, group_id, ticket, deadline, attempts: attempts.length };
  }

  delete(id: string): void {
    if (this.rows.get(id)) this.#deleted.push(id);
    this.rows.set(id, null);
    this.#changes.delete(id);
  }

  setSequence(id: string, sequence: number): void {
    const row = this.rows.get(id);
    if (!row) return;
    row.sequence = sequence;
    this.#changeTo(id).sequence = sequence;
  }

  addSpan(span: Span): boolean {
    const [keys, key] = [this.rows.get(span.rolloutId)?.spanKeys, keyOf(span)];
    if (!keys || keys.has(key)) return false;
    keys.add(key);
    this.#changeTo(span.rolloutId).spans.push({ rollout_id: span.rolloutId, key, span: JSON.stringify(span) });
    return true;
  }

  /** Sends every change, in at most one statement of each kind. */
  flush(): void {
    if (this.#deleted.length > 0) {
      const sql = "WITH gone AS (DELETE FROM spans WHERE rollout_id = ANY($1)) DELETE FROM rollouts WHERE id = ANY($1)";
      this.db.send(sql, this.#deleted.splice(0));
    }
    const [created, replaced, numbered]: [object[], object[], Record<string, number>] = [[], [], Object.create(null)];
    for (const [id, { isNew, columns, sequence }] of this.#changes) {
      const row = this.rows.get(id) as Row;
      const whole = columns && { ...columns, id, request_id: row.requestId, sequence: row.sequence, entry: row.entry };
      if (whole) (isNew ? created : replaced).push(whole);
      else if (sequence !== undefined) numbered[id] = sequence;
    }
    const spans = [...this.#changes.values()].flatMap(({ spans }) => spans);
    this.#changes.clear();

    // If another server has created the same id meanwhile, this fails, and the transaction is run again.
    if (created.length > 0) this.db.send(INSERT, JSON.stringify(created));
    if (replaced.length > 0) this.db.send(REPLACE, JSON.stringify(replaced));
    const ids = Object.keys(numbered);
    if (spans.length + ids.length > 0) this.db.send(APPEND, ids, JSON.stringify(numbered), JSON.stringify(spans));
  }

  #changeTo(id: string): Change {
    const change = this.#changes.get(id) ?? { spans: [] };
    this.#changes.set(id, change);
    return change;
  }
}
