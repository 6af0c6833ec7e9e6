// A store lists rollouts only in the order of their creation, and a reward is known only from a rollout's spans.
// So to filter, sort and search, the dashboard keeps a short row for each.

import { type RunRecord, readResults, type StoredResult } from "@agl/runs";
import { listingOf } from "@agl/runs/internal";
import { isFinished, isObject, type Json, type Rollout, type Store } from "@agl/types";
import { mean, sum } from "@agl/utils";
import { markImages } from "../display/format.js";
import { failureIn, fatesOf, textOf } from "../inspect/transcript.js";

const PAGE = 2000;
/** Rollouts that are read at once. A long episode is megabytes of calls. */
const BATCH = 16;
/** How long one request reads for. It is answered from what has been read, and the page asks again. */
const BUDGET_MS = 200;
/** Steps, or minutes for a store with no run, after which a finished rollout is taken to get no more spans. */
const LATE = 8;
const SHOWN_CHARACTERS = 300;
const SEARCHED_CHARACTERS = 10_000;

/** What the index needs to know of its run, which changes as it trains. */
interface Subject {
  run: { record: RunRecord; progress: { step: number } } | null;
  version: string;
  isLive: boolean;
}

export type Row = ReturnType<typeof rowOf>;

interface Entry {
  row: Row;
  searched: string;
  created: number;
  /** Whether its spans can no longer change. */
  isSettled: boolean;
}

export class RolloutIndex {
  readonly #entries = new Map<string, Entry>();
  #sorted: Entry[] | undefined;
  /** A walk over the store, from its newest rollout back to `end`. Pruning only moves the rest further ahead of it. */
  #pass: { end: number; listed: Rollout[]; seen: Set<string>; version: string } | undefined;
  /** The run's version at the start of the last whole pass. */
  #passed: string | undefined;
  #reading: Promise<number> | undefined;

  constructor(
    private readonly store: Store,
    private readonly subject: Subject,
  ) {}

  /** What has been read by now, newest first, and how many are left. A live run is read again between polls. */
  async all(): Promise<{ entries: Entry[]; unread: number }> {
    this.#reading ??= this.#advance().finally(() => {
      this.#reading = undefined;
    });
    const unread = await this.#reading;
    this.#sorted ??= [...this.#entries.values()].sort(
      (a, b) => b.created - a.created || (a.row.id < b.row.id ? 1 : -1),
    );
    return { entries: this.#sorted, unread };
  }

  /** The entries of some rollouts, which are read now if need be. */
  async of(rollouts: Rollout[]): Promise<Entry[]> {
    const entries: Entry[] = [];
    for (let start = 0; start < rollouts.length; start += BATCH) {
      entries.push(
        ...(await Promise.all(rollouts.slice(start, start + BATCH).map((rollout) => this.#entryOf(rollout)))),
      );
    }
    return entries;
  }

  async #advance(): Promise<number> {
    const { run, version, isLive } = this.subject;
    if (!this.#pass && this.#passed === version && !isLive) return 0;
    const deadline = performance.now() + BUDGET_MS;
    const { total, page } = await listingOf(this.store, run?.record.id);
    this.#pass ??= { end: total, listed: [], seen: new Set(), version };
    const pass = this.#pass;

    while (pass.end > 0 || pass.listed.length > 0) {
      if (pass.listed.length === 0) {
        const start = Math.max(0, pass.end - PAGE);
        [pass.listed, pass.end] = [await page(start, pass.end - start), start];
      }
      for (const { row } of await this.of(pass.listed.slice(-BATCH))) pass.seen.add(row.id);
      pass.listed.splice(-BATCH);
      const left = pass.end + pass.listed.length;
      if (left > 0 && performance.now() > deadline) return this.#passed === undefined || !isLive ? left : 0;
    }
    for (const id of this.#entries.keys()) if (!pass.seen.has(id)) this.#entries.delete(id);
    [this.#pass, this.#passed, this.#sorted] = [undefined, pass.version, undefined];
    // The run may have moved on during the pass, and if it has ended nothing would make the page ask again.
    return pass.version === version || isLive ? 0 : this.#advance();
  }

  async #entryOf(rollout: Rollout): Promise<Entry> {
    const { run, isLive } = this.subject;
    const known = this.#entries.get(rollout.id);
    // A resumed run launches a rollout again under the same id.
    if (known?.isSettled && known.created === rollout.startTime && known.row.status === rollout.status) return known;
    const [result] = (await readResults(this.store, [rollout], run?.record.settings)) as [StoredResult];
    const row = rowOf(result, isLive);
    // Reward functions score a rollout after it ends, and the algorithm may use it some steps later still.
    const isUsed = row.advantage !== null || row.dropped !== null;
    const age = run ? run.progress.step - (row.step ?? 0) : (Date.now() / 1000 - (rollout.endTime ?? 0)) / 60;
    const isSettled = isFinished(rollout) && (isUsed || age > LATE);
    const entry = { row, searched: searchedIn(result), created: rollout.startTime, isSettled };
    this.#entries.set(rollout.id, entry);
    this.#sorted = undefined;
    return entry;
  }
}

/** A rollout that its run left unfinished is not under way, whatever the store still says. */
export const statusOf = (rollout: Pick<Rollout, "status">, isLive: boolean) =>
  isLive || isFinished(rollout) ? rollout.status : "interrupted";

/** The step that a rollout was launched to train, or whose result it scores. */
export function stepOf({ metadata, mode }: Rollout): number | null {
  const finished = metadata["agl.step"];
  return typeof finished === "number" ? finished + Number(mode === "train") : null;
}

/** A task's values, without the names that every task shares. Its longest text is most likely the question. */
export function briefly(task: Json): string {
  const values = isObject(task) ? Object.values(task) : [task];
  const lengths = values.map((value) => (typeof value === "string" ? markImages(value).length : 0));
  const longest = values.splice(lengths.indexOf(Math.max(...lengths)), 1);
  return clip(markImages([...longest, ...values].map(asText).join(" · ")) || "(empty)");
}

export const asText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

const clip = (text: string) => (text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text);

export function rowOf(result: StoredResult, isLive: boolean) {
  const { rollout, calls, reward, output } = result;
  const { id, mode: split, input, attempt } = rollout;
  const fates = fatesOf(result);
  const advantages = fates.flatMap(({ advantage }) => advantage ?? []);
  const last = calls.findLast(({ reply, sample }) => reply ?? sample);
  const error = failureIn(result)?.message;
  return {
    id,
    step: stepOf(rollout),
    split,
    status: statusOf(rollout, isLive),
    task: briefly(input),
    reply: clip(last?.reply ? textOf(last.reply) : (last?.sample?.text ?? asText(output ?? ""))),
    error: error === undefined ? null : clip(error),
    reward,
    /** The mean over its trained calls, or else why the last was left out. Both are null if nothing was recorded. */
    advantage: advantages.length > 0 ? mean(advantages) : null,
    dropped: advantages.length > 0 ? null : (dropCauseOf(fates) ?? null),
    isCut: calls.some(({ sample, finish }) => (sample?.finish ?? finish) === "length"),
    calls: calls.length,
    tokens: sum(calls.map(({ usage, sample }) => usage?.completionTokens ?? sample?.tokens.length ?? 0)),
    seconds: attempt?.endTime ? attempt.endTime - attempt.startTime : null,
  };
}

/** That a role is not trained says nothing of the rollout, unless it has no other. */
function dropCauseOf(fates: { dropped?: string }[]): string | undefined {
  const causes = fates.flatMap(({ dropped }) => dropped ?? []);
  return causes.findLast((cause) => cause !== "unselected") ?? causes[0];
}

/** In lower case: its id, its error, its task, its output, and what each call was last told and replied. */
export function searchedIn(result: StoredResult): string {
  const { rollout, calls, output } = result;
  const messages = calls.flatMap(({ request, reply }) => [request?.messages.at(-1) ?? [], reply ?? []].flat());
  const task = isObject(rollout.input) ? Object.values(rollout.input) : [rollout.input];
  const texts = [rollout.id, failureIn(result)?.message ?? "", ...task, output ?? ""]
    .map(asText)
    .concat(messages.map(textOf));
  return texts.join("\n").slice(0, SEARCHED_CHARACTERS).toLowerCase();
}
