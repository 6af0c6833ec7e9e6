// What the page asks for, by name. The page takes its types from here.
import { differingOptions, type MetricsLine, readResults, type StoredResult } from "@agl/runs";
import { listingOf, optionsOf } from "@agl/runs/internal";
import { AglError, isFinished, type Rollout, type RolloutStatus } from "@agl/types";
import { sum } from "@agl/utils";
import { diagnose } from "../inspect/diagnose.js";
import { testedStep, validationsOf } from "../inspect/evidence.js";
import { kindOfError } from "../inspect/faults.js";
import { failureIn, trainedAt, transcriptOf } from "../inspect/transcript.js";
import type { Catalog, Source } from "./catalog.js";
import { type Query, sortedBy } from "./query.js";
import { asText, briefly, type Row, rowOf, statusOf, stepOf } from "./rollout-index.js";
import { compareValidations } from "./validation.js";

const ROWS_A_PAGE = 50;
const MAX_SIBLINGS = 64;
/** What is shown of a sibling's replies. */
const GLANCE = { calls: 3, tokens: 200, characters: 800 };
const [MAX_ERRORS, ERROR_EXAMPLES] = [30, 5];
const STATUSES: RolloutStatus[] = ["queuing", "requeuing", "preparing", "running", "succeeded", "failed", "cancelled"];

export const views = { runs, curves, overview, validation, rollouts, rollout, errors, queue };

async function runs(catalog: Catalog) {
  const sources = await catalog.scan();
  const readable = sources.flatMap(({ dir, run }) => (dir !== null && run ? { dir, record: run.record } : []));
  const options = new Map(differingOptions(readable).map((own, index) => [readable[index]?.dir, own]));
  const shared = sharedFolder(sources.map(({ name }) => name));

  return sources.map(({ name, dir, run, status, problem, version }) => {
    const { record, progress, lines = [] } = run ?? {};
    const { policy, algorithm, settings } = record ?? {};
    const scored = lines.filter((line) => "val/reward" in line);
    const bestStep = validationsOf(lines).bestStep;
    const best = scored.find(({ step }) => step === bestStep) ?? scored[0];
    const model = policy?.options.model ?? policy?.name ?? Object(settings?.llm).model;
    return {
      name,
      label: name.slice(shared.length),
      id: record?.id,
      kind: dir === null ? "store" : !record ? "unknown" : algorithm ? "training" : "evaluation",
      status,
      problem,
      step: progress?.step ?? 0,
      steps: progress?.steps ?? null,
      started: record?.createdAt ?? null,
      about: [model, algorithm?.name, settings && `seed ${settings.seed}`].filter(Boolean).join(" · "),
      first: algorithm && scored[0]?.step === 0 ? scored[0]["val/reward"] : null,
      best: best ? { step: best.step, reward: best["val/reward"] } : null,
      options: options.get(name) ?? {},
      version,
    } as const;
  });
}

/** The folder that holds all of these, with its slash. */
function sharedFolder([first = "", ...others]: string[]): string {
  let folder = first.replace(/[^/]*$/, "");
  while (!others.every((name) => name.startsWith(folder))) folder = folder.replace(/[^/]*\/$/, "");
  return folder;
}

/** Only the metrics on show, since all those of fifty long runs would be tens of megabytes. */
async function curves(catalog: Catalog, query: Query) {
  const [names, metrics] = [query.runs, query.metrics].map((list) => list?.split("\n") ?? []) as [string[], string[]];
  const chosen = (await catalog.scan()).filter(({ name }) => names.includes(name));
  const logged = new Set(chosen.flatMap(({ run }) => namesIn(run?.lines ?? [])));
  logged.delete("step");
  return {
    logged: [...logged].sort(),
    runs: chosen.map(({ name, run }) => {
      const lines = run?.lines ?? [];
      return {
        name,
        steps: lines.map(({ step }) => step),
        values: Object.fromEntries(metrics.map((metric) => [metric, lines.map((line) => line[metric] ?? null)])),
        phases: (run?.record.phases ?? []).flatMap(({ name, start }) => (start === null ? [] : { name, step: start })),
      };
    }),
  };
}

function namesIn(lines: MetricsLine[]): string[] {
  const names = new Set<string>();
  for (const line of lines) for (const name in line) names.add(name);
  return [...names];
}

async function overview(catalog: Catalog, query: Query) {
  const source = await catalog.find(query.run);
  const run = await source.reader();
  // Bad lines are reported as the run's `problem`.
  const diagnosis = await source.remember("diagnosis", () => diagnose(run, () => {}));
  return { ...diagnosis, options: Object.entries(optionsOf(run.record)) };
}

async function validation(catalog: Catalog, query: Query) {
  const [source, base] = [await catalog.find(query.run), await catalog.find(query.base ?? query.run)];
  const { rows, ...rest } = await compareValidations(source, base, query);
  return { ...rest, ...pageOf(rows, query) };
}

function pageOf<T>(rows: T[], query: Query) {
  const pages = Math.max(1, Math.ceil(rows.length / ROWS_A_PAGE));
  const page = Math.min(pages, Math.max(1, Math.floor(Number(query.page)) || 1));
  return { page, pages, total: rows.length, rows: rows.slice((page - 1) * ROWS_A_PAGE, page * ROWS_A_PAGE) };
}

const OUTCOMES = new Map<string | undefined, (row: Row) => boolean>([
  ["trained", ({ advantage }) => advantage !== null],
  ["dropped", ({ dropped }) => dropped !== null],
  ["cut", ({ isCut }) => isCut],
  ["error", ({ error }) => error !== null],
  ["unscored", ({ reward }) => reward === null],
]);

async function findRows(source: Source, { step, split, outcome, search = "", sort }: Query) {
  const { index } = await source.open();
  // One step is found in the store at once, however long the run.
  const { entries, unread } =
    step === undefined
      ? await index.all()
      : { entries: await index.of(await rolloutsOf(source, Number(step))), unread: 0 };
  const [hasOutcome, wanted] = [OUTCOMES.get(outcome), search.toLowerCase()];
  const rows = entries
    .filter(
      ({ row, searched }) =>
        (!split || row.split === split) && (hasOutcome?.(row) ?? true) && searched.includes(wanted),
    )
    .map(({ row }) => row);
  return { rows: sort ? sortedBy(rows, sort, (row, column) => row[column as "reward"]) : rows, unread };
}

async function rolloutsOf(source: Source, step: number): Promise<Rollout[]> {
  const run = await source.reader();
  // A test is found only by listing the whole run.
  const lines = source.run?.lines ?? [];
  const isTested = lines.some((line) => "test/rollouts" in line && testedStep(lines, line) === step);
  return [...(await run.rollouts(step)), ...(isTested ? (await run.groups(step, "test")).flat() : [])];
}

async function rollouts(catalog: Catalog, query: Query) {
  const { rows, unread } = await findRows(await catalog.find(query.run), query);
  return { ...pageOf(rows, query), unread };
}

async function read(source: Source, id = ""): Promise<StoredResult> {
  const { store } = await source.open();
  const { items } = await store.listRollouts({ ids: [id], runId: source.run?.record.id });
  const [result] = await readResults(store, items, source.run?.record.settings);
  if (result) return result;
  throw new AglError("AGL_NOT_FOUND", "The run has no such rollout. It keeps only its latest `keepRollouts`.");
}

/** One rollout whole, and a glance at each of its group. */
async function rollout(catalog: Catalog, query: Query) {
  const source = await catalog.find(query.run);
  const { store } = await source.open();
  const result = await read(source, query.rollout);
  const { id, groupId, input: task } = result.rollout;
  const group = groupId === null ? [] : (await store.listRollouts({ groupId })).items;
  const start = Math.max(0, group.findIndex((member) => member.id === id) + 1 - MAX_SIBLINGS);
  const siblings = [];
  for (const [place, member] of group.slice(start, start + MAX_SIBLINGS).entries()) {
    const [sibling = result] = member.id === id ? [] : await readResults(store, [member], source.run?.record.settings);
    siblings.push({ ...rowOf(sibling, source.isLive), copy: start + place + 1, replies: glanceAt(sibling) });
  }

  const { turns, metrics, reasons, notes } = transcriptOf(result);
  const offered = result.calls.flatMap(({ request }) => request?.tools ?? []).map((tool) => tool.function);
  const remarks: [string, unknown][] = Object.entries({ ...metrics, ...notes });
  // What an episode ended on is in no prompt, since no call came after it.
  const ending = result.spans.findLast(({ name }) => name === "agl.call" || name === "agl.observation");
  if (ending?.name === "agl.observation")
    turns.push({ role: "observation", text: String(ending.attributes["agl.observation.text"]) });
  return {
    row: rowOf(result, source.isLive),
    trainedAt: trainedAt(result),
    siblings: sortedBy(siblings, "-reward", ({ reward }) => reward),
    task,
    turns,
    failure: failureIn(result) ?? null,
    tools: [...new Map(offered.map((tool) => [tool.name, tool])).values()],
    output: result.output,
    remarks: remarks.concat(reasons.map((reason) => ["reason", reason])),
    spans: timelineOf(result),
  };
}

function glanceAt(result: StoredResult) {
  const { turns } = transcriptOf({ ...result, calls: result.calls.slice(0, GLANCE.calls) });
  return turns.flatMap(({ role, text, call }) =>
    call
      ? { role, text: text.slice(0, GLANCE.characters), call: { ...call, tokens: call.tokens.slice(0, GLANCE.tokens) } }
      : [],
  );
}

const SPAN_NAMES = new Map([
  ["agl.call", "model call"],
  ["agl.observation", "observation"],
  ["agl.result", "result"],
  ["agl.score", "score"],
  ["agentlightning.annotation", "reward or note"],
]);

/** Each span's place in the attempt, in seconds from its start, and how deeply it is nested. */
function timelineOf({ spans, rollout }: StoredResult) {
  const origin = rollout.attempt?.startTime ?? 0;
  const depths = new Map<string | null, number>();
  // What the algorithm adds comes long after the attempt.
  return spans
    .filter(({ name }) => name !== "agl.note" && name !== "agl.training")
    .toSorted((a, b) => (a.startTime ?? origin) - (b.startTime ?? origin))
    .map(({ spanId, parentId, name, startTime, endTime }) => {
      const depth = (depths.get(parentId) ?? -1) + 1;
      depths.set(spanId, depth);
      const [start, end] = [(startTime ?? origin) - origin, (endTime ?? startTime ?? origin) - origin];
      return { name: SPAN_NAMES.get(name) ?? name, depth, start, end };
    });
}

async function errors(catalog: Catalog, query: Query) {
  const source = await catalog.find(query.run);
  const { entries, unread } = await (await source.open()).index.all();
  const kinds = new Map<string, Row[]>();
  for (const { row } of entries) {
    const kind = row.error === null ? null : kindOfError(row.error);
    if (kind !== null && !kinds.get(kind)?.push(row)) kinds.set(kind, [row]);
  }
  const commonest = [...kinds].sort(([, a], [, b]) => b.length - a.length).slice(0, MAX_ERRORS);
  const described = commonest.map(async ([kind, rows]) => {
    const [latest, steps] = [rows[0] as Row, rows.flatMap(({ step }) => step ?? []).sort((a, b) => a - b)];
    // The latest may have been pruned since it was read.
    const failure = await read(source, latest.id).then(failureIn, () => undefined);
    return {
      kind,
      count: rows.length,
      steps: steps.length > 0 ? [steps[0], steps.at(-1)] : null,
      failure: failure ?? { message: `${latest.error}` },
      examples: rows.slice(0, ERROR_EXAMPLES).map(({ id, task }) => ({ id, task })),
    };
  });
  const total = sum([...kinds.values()].map((rows) => rows.length));
  return { errors: await Promise.all(described), kinds: kinds.size, total, read: entries.length, unread };
}

async function queue(catalog: Catalog, query: Query) {
  const source = await catalog.find(query.run);
  const { store } = await source.open();
  const [runId, { isLive }] = [source.run?.record.id, source];
  const counts: Record<string, number> = {};
  for (const status of STATUSES) {
    const { total } = await store.listRollouts({ runId, statuses: [status], limit: 0 });
    const shown = statusOf({ status }, isLive);
    if (isLive || isFinished({ status }) || total > 0) counts[shown] = (counts[shown] ?? 0) + total;
  }
  const { total, page } = await listingOf(store, runId);
  const items = await page(Math.max(0, total - ROWS_A_PAGE), ROWS_A_PAGE);
  const latest = items.reverse().map((rollout) => {
    const { id, mode: split, input, startTime: created, attempt } = rollout;
    const [status, step] = [statusOf(rollout, isLive), stepOf(rollout)];
    return { id, status, step, split, created, task: briefly(input), tries: attempt?.sequenceId ?? 0 };
  });
  return { counts, latest, workers: isLive ? await store.listWorkers() : [], now: Date.now() / 1000 };
}

/** The rows of each CSV download. */
export const tables = {
  async metrics(catalog: Catalog, query: Query) {
    const lines = (await catalog.find(query.run)).run?.lines ?? [];
    const blank = Object.fromEntries(namesIn(lines).map((name) => [name, undefined]));
    return lines.map((line) => ({ ...blank, ...line }));
  },

  /** All that match, with each task and last reply whole. */
  async rollouts(catalog: Catalog, query: Query) {
    const source = await catalog.find(query.run);
    let found = await findRows(source, query);
    while (found.unread > 0) found = await findRows(source, query);
    const rows = [];
    for (const { id, step, split, reward, advantage, dropped, status, error } of found.rows) {
      const transcript = await read(source, id).then(transcriptOf, () => null);
      const [task, reply] = [asText(transcript?.task), transcript?.turns.findLast(({ call }) => call)?.text];
      if (transcript) rows.push({ id, task, reply, reward, status, step, split, advantage, dropped, error });
    }
    return rows;
  },
};
