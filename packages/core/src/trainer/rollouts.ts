import { createHash, randomUUID } from "node:crypto";
import type { Gateway } from "@agl/gateway";
import { type ScoredResult, scoreGroup } from "@agl/runs/internal";
import {
  AglError,
  type Call,
  type Group,
  type Json,
  type LaunchOptions,
  type Resources,
  type Rollout,
  type RolloutQuery,
  type RolloutRequest,
  readCall,
  type Store,
} from "@agl/types";
import { deriveSeed, imagesOf, withoutImages, withoutUndefined } from "@agl/utils";
import { untilAborted } from "@agl/utils/internal";
import type { Settings } from "../config.js";
import type { Monitor } from "./monitor.js";

const PAGE = 500;
const POLL_MS = 20_000;
const PRIORITY = { train: 0, val: 1, test: 1 };

/** Where a group stands in the run. It fixes the group's ids, so a resumed run finds what it had finished. */
interface Slot {
  /** Steps finished at launch. */
  step: number;
  /** Unique within the step. */
  name: string;
  seed: number;
}

type Launched<Task> = Omit<Group<Task>, "results" | "minVersion"> & {
  minVersion: number | null;
  readonly results: Promise<ScoredResult[]>;
};

interface RolloutsOptions {
  runId: string;
  store: Store;
  settings: Settings;
  signal: AbortSignal;
  monitor: Monitor;
  /** Of the weights that are being served. */
  version(): number;
  onResult?(result: ScoredResult): void;
}

/** The life of a run's rollouts: launched in groups, scored when they end, and in time deleted from the store. */
export class Rollouts {
  gateway: Gateway | null = null;
  /** Counts rollouts. */
  launched = 0;
  readonly #open = new Map<string, Launched<unknown>>();
  readonly #published = new Map<string, Promise<string>>();
  /** Oldest first. Stores never evict, so deleting these is what keeps one from growing without end. */
  readonly #spent = new Set<string>();

  constructor(private readonly options: RolloutsOptions) {}

  launch<Task>(task: Task, slot: Slot, options: LaunchOptions & { resources: Resources }): Launched<Task> {
    const { runId, store, signal, settings, monitor, version } = this.options;
    const { copies = 1, mode = "train", metadata } = options;
    if (!Number.isInteger(copies) || copies < 1) {
      throw new AglError("AGL_INVALID_OPTION", `launch(): \`copies\` is ${copies}. Give a whole number from 1.`);
    }
    const resources = this.#publish(options.resources);
    // Training must explore, whatever the agent asks for. A score is of the agent as it is.
    const forced = mode === "train" ? { temperature: 1 } : {};
    const { seed = slot.seed, ...sampling } = { ...forced, ...withoutUndefined(options.sampling) };
    // The digest keeps a changed task or prompt from being answered by an old rollout.
    const digest = digestOf([task, mode, sampling, seed, metadata, resources.digest, version()]);
    const id = `${runId}-${slot.step}-${slot.name}-${digest.slice(0, 6)}`;
    const rolloutIds = Array.from({ length: copies }, (_, copy) => `${id}-${copy}`);

    const enqueued = resources.id.then(async (resourcesId) => {
      signal.throwIfAborted();
      const { task: input, images } = store.putImages ? withoutImages(task) : { task };
      const shared: RolloutRequest = {
        input: input as Json,
        mode,
        runId,
        queue: runId,
        groupId: id,
        resourcesId,
        // A run that does not learn keeps its tasks in the order launched.
        priority: settings.algorithm?.learns === false ? 0 : PRIORITY[mode],
        metadata: { ...metadata, "agl.step": slot.step },
        // Only a dead runner earns another try. An agent that throws would throw again.
        config: { maxAttempts: 5, retryCondition: ["unresponsive"] },
      };
      await store.enqueue(
        rolloutIds.map((id, copy) => ({
          ...shared,
          id,
          images: copy === 0 ? images : undefined,
          sampling: { ...sampling, seed: deriveSeed(seed, copy) },
        })),
      );
    });
    const results = untilAborted(
      enqueued.then(() => this.#collect(task, rolloutIds)),
      signal,
    ).finally(() => this.#open.delete(id));
    results.catch(() => {}); // An algorithm need not await a group that it has given up on.

    const cancel = () => enqueued.then(() => this.#cancel({ ids: rolloutIds }));
    const group: Launched<Task> = { id, task, rolloutIds, enqueued, minVersion: null, results, cancel };
    this.#open.set(id, group);
    this.launched += copies;
    monitor.launched(copies);
    return group;
  }

  /** Cancels the groups that are still open, and waits until each has ended. */
  async cancelOpen(): Promise<void> {
    await Promise.all([...this.#open.values()].map((group) => group.cancel().then(() => group.results)));
  }

  /** Cancels whatever is unfinished, so that runners elsewhere stop working for a run that has ended. */
  abandon(): Promise<void> {
    return this.#cancel({ runId: this.options.runId });
  }

  noteCall({ sample }: Call, { groupId }: Rollout): void {
    const group = this.#open.get(groupId ?? "");
    if (group && sample) group.minVersion = Math.min(group.minVersion ?? Infinity, sample.version);
  }

  /** Each set of resources is stored once, under a fresh id, with the gateway as `main_llm`. */
  #publish(resources: Resources): { digest: string; id: Promise<string> } {
    const { runId, store } = this.options;
    const digest = digestOf(resources);
    const all = { ...resources, ...(this.gateway && { main_llm: this.gateway.resource as Json }) };
    const id =
      this.#published.get(digest) ?? store.putResources(all, { id: `${runId}-${randomUUID()}` }).then(({ id }) => id);
    this.#published.set(digest, id);
    return { digest, id };
  }

  async #collect(task: unknown, ids: string[]): Promise<ScoredResult[]> {
    const { store, settings, signal, monitor, onResult } = this.options;
    let finished: Rollout[] = [];
    while (finished.length < ids.length) {
      signal.throwIfAborted();
      finished = await store.wait(ids, { waitMs: POLL_MS, signal });
    }
    // A call that the agent gave up on must be in the store before the rollout is scored.
    await Promise.all(ids.map((id) => this.gateway?.release(id)));
    const results = await scoreGroup(store, task, finished, { ...settings, warn: (line) => monitor.warnOnce(line) });
    for (const id of ids) this.#spent.add(id);
    monitor.finished(results);
    for (const result of results) onResult?.(result);
    return results;
  }

  async #cancel(query: RolloutQuery): Promise<void> {
    const { store } = this.options;
    const { items } = await store.listRollouts({
      ...query,
      statuses: ["queuing", "requeuing", "preparing", "running"],
    });
    await Promise.all(items.map(({ id }) => store.updateRollout(id, { status: "cancelled" })));
    for (const { id } of items) void this.gateway?.release(id);
  }

  async discard(ids: string[]): Promise<void> {
    for (const id of ids) this.#spent.delete(id);
    for (let start = 0; start < ids.length; start += PAGE)
      await this.options.store.deleteRollouts(ids.slice(start, start + PAGE));
  }

  /** Keeps the latest `keep` rollouts, and beside them the Trainer's validations of the given steps. */
  async prune(keep: number, validations: readonly number[]): Promise<void> {
    if (this.#spent.size <= keep) return;
    const starts = validations.map((step) => `${this.options.runId}-${step}-val`);
    const others = [...this.#spent].filter((id) => !starts.some((start) => id.startsWith(start)));
    await this.discard(others.slice(0, Math.max(0, others.length - keep)));
  }

  /**
   * Takes over the rollouts of an interrupted run that resumes after `step`. Those that the checkpoint's own weights
   * finished stay, to be found by their ids; whatever came later, or was cut short, is deleted and will run again.
   */
  async resume(step: number): Promise<void> {
    const { runId, store } = this.options;
    const stale: string[] = [];
    for (let offset = 0, total = 1; offset < total; offset += PAGE) {
      const page = await store.listRollouts({ runId, offset, limit: PAGE });
      total = page.total;
      for (const rollout of page.items) {
        if (await this.#isReusable(rollout, step)) this.#spent.add(rollout.id);
        else stale.push(rollout.id);
      }
    }
    await this.discard(stale);
  }

  async #isReusable({ id, mode, status, attempt, metadata }: Rollout, step: number): Promise<boolean> {
    const launchedAt = Number(metadata["agl.step"]);
    if (launchedAt < step) return status === "succeeded" || status === "failed";
    if (launchedAt > step || status !== "succeeded") return false;
    const { store, version } = this.options;
    const spans = await store.listSpans(id, { attemptId: attempt?.attemptId, names: ["agl.call"] });
    const calls = spans.flatMap((span) => readCall(span) ?? []);
    // A policy can train only on images that it has encoded, and this one has just been opened.
    if (mode === "train" && calls.some(({ request, sent }) => imagesOf(sent ?? request).length > 0)) return false;
    // An agent that swallows errors "succeeds" with a dead gateway, so a rollout must show its calls.
    return (
      calls.length > 0 && calls.every(({ outcome, sample }) => outcome === "ok" && (sample?.version ?? 0) === version())
    );
  }
}

const digestOf = (value: unknown) => createHash("sha256").update(JSON.stringify(value)).digest("hex");
