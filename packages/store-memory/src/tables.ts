import type { Entry, Records, Tables } from "@agl/store-core";
import { isFinished, type Rollout, type RolloutQuery, type Span } from "@agl/types";

/** An entry as JSON text, which is a private copy and a compact one, beside the fields that queries read. */
interface Row
  extends Pick<Rollout, "id" | "status" | "queue" | "priority" | "runId" | "groupId">,
    Pick<Entry, "ticket" | "deadline"> {
  json: string;
  requestId: string | null;
  attempts: number;
  order: number;
  sequence: number;
  spans: Map<string, string>;
}

const entryOf = (row: Row): Entry => JSON.parse(row.json);
const inQueueOrder = (a: Row, b: Row) => b.priority - a.priority || (a.ticket ?? 0) - (b.ticket ?? 0);

/** Where `row` is, or belongs, in a sorted queue. */
function positionIn(queue: Row[], row: Row): number {
  let [low, high] = [0, queue.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (inQueueOrder(queue[middle] as Row, row) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class MemoryTables implements Tables {
  readonly #rows = new Map<string, Row>();
  readonly #records = {
    resources: new Map(),
    worker: new Map(),
    setting: new Map(),
    image: new Map(),
    imageUses: new Map(),
  };
  #created = 0;
  // Indexes, so that the work in hand costs the same however much has finished.
  readonly #queues = new Map<string, Row[]>();
  readonly #active = new Set<Row>();
  readonly #claims = new Map<string, Set<Row>>();

  getEntries(ids: string[]): Entry[] {
    return ids.flatMap((id) => this.#rows.get(id) ?? []).map(entryOf);
  }

  putEntry(entry: Entry): void {
    const { id, status, queue, priority, runId, groupId } = entry.rollout;
    const old = this.#rows.get(id);
    if (old) this.#unindex(old);
    const row: Row = {
      id,
      status,
      queue,
      priority,
      runId,
      groupId,
      ticket: entry.ticket,
      deadline: entry.deadline,
      json: JSON.stringify(entry),
      requestId: entry.claim?.requestId ?? null,
      attempts: entry.attempts.length,
      order: old?.order ?? this.#created++,
      sequence: old?.sequence ?? 0,
      spans: old?.spans ?? new Map(),
    };
    this.#rows.set(id, row);
    this.#index(row);
  }

  deleteEntry(id: string): void {
    const row = this.#rows.get(id);
    if (row) this.#unindex(row);
    this.#rows.delete(id);
  }

  findIds({ limit = Number.POSITIVE_INFINITY, offset = 0, ...filter }: RolloutQuery): string[] {
    const rows = this.#matching(filter).sort((a, b) => a.order - b.order);
    return rows.slice(offset, offset + limit).map(({ id }) => id);
  }

  count(filter: RolloutQuery): number {
    return this.#matching(filter).length;
  }

  firstQueued(limit: number, queue?: string): Entry[] {
    const queues = queue === undefined ? [...this.#queues.values()] : [this.#queues.get(queue) ?? []];
    const heads = queues.flatMap((rows) => rows.slice(0, limit));
    return heads.sort(inQueueOrder).slice(0, limit).map(entryOf);
  }

  firstDue(limit: number): Entry[] {
    const rows = [...this.#active].filter(({ deadline }) => deadline !== null);
    rows.sort((a, b) => (a.deadline ?? 0) - (b.deadline ?? 0));
    return rows.slice(0, limit).map(entryOf);
  }

  claimedBy(requestId: string): Entry[] {
    return [...(this.#claims.get(requestId) ?? [])].map(entryOf);
  }

  getSequence(rolloutId: string): number | undefined {
    return this.#rows.get(rolloutId)?.sequence;
  }

  setSequence(rolloutId: string, last: number): void {
    const row = this.#rows.get(rolloutId);
    if (row) row.sequence = last;
  }

  addSpan(span: Span): boolean {
    const spans = this.#rows.get(span.rolloutId)?.spans;
    const key = `${span.attemptId}\n${span.spanId}`;
    if (!spans || spans.has(key)) return false;
    spans.set(key, JSON.stringify(span));
    return true;
  }

  getSpans(rolloutId: string): Span[] {
    return Array.from(this.#rows.get(rolloutId)?.spans.values() ?? [], (json) => JSON.parse(json));
  }

  getRecord<Kind extends keyof Records>(kind: Kind, id: string): Records[Kind] | undefined {
    const json = this.#records[kind].get(id);
    return json && JSON.parse(json);
  }

  putRecord<Kind extends keyof Records>(kind: Kind, id: string, record: Records[Kind]): void {
    this.#records[kind].set(id, JSON.stringify(record));
  }

  deleteRecord(kind: keyof Records, id: string): void {
    this.#records[kind].delete(id);
  }

  listRecords<Kind extends keyof Records>(kind: Kind): Records[Kind][] {
    return Array.from(this.#records[kind].values(), (json) => JSON.parse(json));
  }

  totals(): { attempts: number; spans: number } {
    const totals = { attempts: 0, spans: 0 };
    for (const { attempts, spans } of this.#rows.values()) {
      totals.attempts += attempts;
      totals.spans += spans.size;
    }
    return totals;
  }

  #matching({ ids, statuses, queue, runId, groupId }: RolloutQuery): Row[] {
    return this.#candidates({ ids, statuses }).filter(
      (row) =>
        (statuses?.includes(row.status) ?? true) &&
        (queue === undefined || row.queue === queue) &&
        (runId === undefined || row.runId === runId) &&
        (groupId === undefined || row.groupId === groupId),
    );
  }

  #candidates({ ids, statuses }: RolloutQuery): Row[] {
    if (ids) return [...new Set(ids)].flatMap((id) => this.#rows.get(id) ?? []);
    if (statuses?.every((status) => !isFinished({ status }))) return [...this.#active].concat(...this.#queues.values());
    return [...this.#rows.values()];
  }

  #index(row: Row): void {
    if (row.ticket !== null) {
      const queue = this.#queues.get(row.queue) ?? [];
      queue.splice(positionIn(queue, row), 0, row);
      this.#queues.set(row.queue, queue);
    } else if (!isFinished(row)) this.#active.add(row);
    if (row.requestId !== null)
      this.#claims.set(row.requestId, (this.#claims.get(row.requestId) ?? new Set()).add(row));
  }

  #unindex(row: Row): void {
    this.#active.delete(row);
    const queue = this.#queues.get(row.queue);
    if (queue && row.ticket !== null) queue.splice(positionIn(queue, row), 1);
    if (queue?.length === 0) this.#queues.delete(row.queue);
    if (row.requestId === null) return;
    const claim = this.#claims.get(row.requestId);
    if (claim?.delete(row) && claim.size === 0) this.#claims.delete(row.requestId);
  }
}
