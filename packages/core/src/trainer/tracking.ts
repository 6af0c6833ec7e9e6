// Feeds a run's metrics to the config's `trackers`, in the background, so that none of them can stop or slow the run.
import { basename, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { RunReader, type RunRecord } from "@agl/runs";
import { optionsOf, type RunFolder } from "@agl/runs/internal";
import { failureOf, type Logger, type Metrics, type TrackedRun, type Tracker, type TrackerWriter } from "@agl/types";
import type { Settings, TrainerEvent } from "../config.js";

/** The longest that a run which has ended waits for its trackers. */
const CLOSE_MS = 5000;

type Step = Parameters<TrackerWriter["write"]>[0][number];
type Ending = Parameters<TrackerWriter["close"]>[0];
type Run = Omit<TrackedRun, "signal">;

interface Tracked {
  settings: Settings;
  record: RunRecord;
  folder: RunFolder | null;
  root: string;
  signal?: AbortSignal;
}

/** Runs `work` under settings whose `onEvent` also feeds the trackers. A dry run has nothing to track. */
export async function withTrackers<T>(
  { settings, record, folder, root, signal }: Tracked,
  work: (settings: Settings) => Promise<T>,
): Promise<T> {
  const { trackers, logger, algorithm } = settings;
  if (trackers.length === 0 || algorithm?.learns === false) return work(settings);
  const dir = folder && resolve(folder.dir);
  const run = { id: record.id, name: basename(dir ?? record.id), dir, root, options: optionsOf(record) };
  const logged = folder?.previous ? await (await RunReader.open(folder.dir)).metrics() : [];
  const steps: Step[] = [];
  const feeds = trackers.map((tracker) => new Feed(tracker, run, steps, logger));

  let last: Metrics = {};
  function add(step: number, line: Metrics): void {
    const known: Metrics = last.step === step ? last : { step };
    const fresh = Object.entries(line).filter(([name, value]) => Number.isFinite(value) && value !== known[name]);
    steps.push({ step, metrics: Object.fromEntries(fresh) });
    last = line;
    for (const feed of feeds) feed.send();
  }
  function onEvent(event: TrainerEvent) {
    if (event.type === "step") add(event.step, event.metrics);
    // A tracker may have missed steps before a resume. Those after the checkpoint will be taken again.
    if (event.type === "start" && event.step > 0) {
      for (const line of logged) if (line.step <= event.step) add(line.step, line);
    }
    return settings.onEvent?.(event);
  }

  let ending: Ending = "finished";
  try {
    return await work({ ...settings, onEvent });
  } catch (error) {
    ending = signal?.aborted ? "stopped" : "failed";
    throw error;
  } finally {
    if (steps.length > 0) await Promise.all(feeds.map((feed) => feed.close(ending)));
  }
}

/** One tracker. After a failure it is opened again at the next step, and given every step. */
class Feed {
  #open: { writer: TrackerWriter; sent: number } | undefined;
  #stop = new AbortController();
  #work: Promise<unknown> = Promise.resolve();
  #isQueued = false;
  #isDown = false;

  constructor(
    private readonly tracker: Tracker,
    private readonly run: Run,
    private readonly steps: readonly Step[],
    private readonly log: Logger,
  ) {}

  /** One write is under way at a time, and the next takes all that has come since. */
  send(): void {
    if (this.#isQueued) return;
    this.#isQueued = true;
    this.#work = this.#work.then(() => {
      this.#isQueued = false;
      return this.#write().catch((error) => this.#fail(error));
    });
  }

  async close(ending: Ending): Promise<void> {
    const timer = new AbortController();
    const late = setTimeout(CLOSE_MS, `it did not answer in ${CLOSE_MS / 1000} s.`, timer).catch(() => null);
    const closed = this.#work.then(async () => (await this.#write()).close(ending));
    const problem = await Promise.race([
      closed.then(
        () => null,
        (error) => failureOf(error).message,
      ),
      late,
    ]);
    timer.abort();
    this.#stop.abort();
    if (problem !== null)
      this.log.warn(`${this.tracker.name} may lack some of this run, which resuming it would send: ${problem}`);
  }

  async #write(): Promise<TrackerWriter> {
    const { signal } = this.#stop;
    signal.throwIfAborted();
    this.#open ??= { writer: await this.tracker.open({ ...this.run, signal }), sent: 0 };
    const steps = this.steps.slice(this.#open.sent);
    if (steps.length > 0) await this.#open.writer.write(steps);
    this.#open.sent += steps.length;
    if (this.#isDown) this.log.info(`${this.tracker.name} has caught up with the run.`);
    this.#isDown = false;
    return this.#open.writer;
  }

  #fail(error: unknown): void {
    if (this.#stop.signal.aborted) return;
    this.#stop.abort();
    [this.#open, this.#stop] = [undefined, new AbortController()];
    if (!this.#isDown)
      this.log.warn(
        `${this.tracker.name} is not getting the metrics. The run goes on, and tries again at each step: ${failureOf(error).message}`,
      );
    this.#isDown = true;
  }
}
