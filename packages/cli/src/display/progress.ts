import type { TrainerEvent } from "@agl/core";
import type { Metrics } from "@agl/types";
import { bar, counted, decimal, duration, megabytes } from "./format.js";
import type { Terminal } from "./terminal.js";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 120;
const ETA_STEPS = 8;
/** Smaller files arrive too fast to be worth a line. */
const LARGE_FILE_BYTES = 5e6;

const ACTIVITIES = {
  loading: "loading the model",
  checking: "checking the agent",
  collecting: "collecting",
  updating: "updating",
  validating: "validating",
  saving: "saving",
};

/** Draws a run's events: a line for each step and, on a terminal, a live bar beneath them. */
export class Progress {
  #step = 0;
  #steps: number | null = null;
  /** In a sequence, the last step of the present phase. One phase's pace says nothing of the next's. */
  #phaseEnd: number | null = null;
  #activity = "starting";
  #detail = "";
  #reward: number | undefined;
  #lastStepAt: number | undefined;
  #stepSeconds: number[] = [];
  #downloadMark = "";
  readonly #timer: NodeJS.Timeout | undefined;

  constructor(private readonly terminal: Terminal) {
    if (terminal.isLive) this.#timer = setInterval(() => this.#draw(), FRAME_MS).unref();
  }

  show(event: TrainerEvent): void {
    switch (event.type) {
      case "download":
        this.#showDownload(event);
        return;
      case "start": {
        [this.#step, this.#steps] = [event.step, event.steps];
        // SFT learns from chats, so "0 training tasks" would read as a fault.
        const train = event.train > 0 ? `${counted(event.train, "training task")}, ` : "";
        const tasks = train + counted(event.val, "validation task");
        const resumed = event.step > 0 ? `, resuming after step ${event.step}` : "";
        this.terminal.print(`Run ${event.runId}: ${event.model ?? "no model"}, ${tasks}${resumed}`);
        return;
      }
      case "algorithm":
        [this.#steps, this.#phaseEnd, this.#stepSeconds, this.#lastStepAt] = [event.steps, event.end, [], undefined];
        this.terminal.print(`Phase ${event.index + 1} of ${event.count}: ${event.name}`);
        return;
      case "phase":
        [this.#activity, this.#detail] = [ACTIVITIES[event.phase], ""];
        if (event.phase === "collecting") this.#lastStepAt ??= performance.now();
        return;
      case "rollouts":
        this.#detail = ` ${event.finished}/${event.total}`;
        return;
      case "step":
        this.#showStep(event.step, event.metrics);
    }
  }

  stop(): void {
    clearInterval(this.#timer);
    this.terminal.clearStatus();
  }

  #showDownload({ file, bytes, totalBytes }: Extract<TrainerEvent, { type: "download" }>): void {
    if (totalBytes < LARGE_FILE_BYTES) return;
    const amount = `${megabytes(bytes)} of ${megabytes(totalBytes)}`;
    this.#activity = bytes < totalBytes ? `downloading ${file}` : ACTIVITIES.loading;
    this.#detail = bytes < totalBytes ? ` ${bar(bytes / totalBytes)} ${amount}` : "";
    const quarter = `${file} ${Math.floor((4 * bytes) / totalBytes)}`;
    if (!this.terminal.isLive && quarter !== this.#downloadMark) this.terminal.print(`Downloading ${file}: ${amount}`);
    this.#downloadMark = quarter;
  }

  #showStep(step: number, metrics: Metrics): void {
    const isNew = step > this.#step;
    if (isNew) {
      const now = performance.now();
      // An algorithm that collects nothing gives no sign of when its first step began.
      if (this.#lastStepAt !== undefined) {
        this.#stepSeconds = [...this.#stepSeconds, (now - this.#lastStepAt) / 1000].slice(-ETA_STEPS);
      }
      [this.#step, this.#lastStepAt, this.#reward] = [step, now, metrics["train/reward"]];
      const { "train/failed": failed, "time/step": seconds } = metrics;
      const parts = [
        describeSignal(metrics),
        describeTies(metrics),
        failed && `${failed} failed`,
        duration(seconds ?? 0),
        !this.terminal.isLive && this.#eta(),
      ];
      this.terminal.print(`${this.#label(step)}  ${parts.filter(Boolean).join("  ")}`);
    }
    const { "val/reward": reward, "val/low": low, "val/high": high, "val/missing": missing } = metrics;
    if (missing === undefined || "test/rollouts" in metrics) return;
    const score = reward === undefined ? "none" : `${decimal(reward)} (${decimal(low)} to ${decimal(high)})`;
    const passes = Object.entries(metrics).filter(([name]) => name.startsWith("val/pass@"));
    const parts = [
      `validation ${score}`,
      // The first and the last: pass@1, and pass@k of all the samples.
      ...passes
        .filter((_, index) => index % (passes.length - 1) === 0)
        .map(([name, rate]) => `${name.slice(4)} ${decimal(rate)}`),
      missing > 0 && `${missing} with no reward`,
    ];
    this.terminal.print(`${this.#label(step)}  ${parts.filter(Boolean).join("  ")}`);
  }

  #label(step: number): string {
    const { length } = String(this.#steps ?? "");
    return `step ${String(step).padStart(length)}${this.#steps ? `/${this.#steps}` : ""}`;
  }

  #eta(): string {
    const end = this.#phaseEnd ?? this.#steps;
    const [left, label] = [(end ?? 0) - this.#step, end === this.#steps ? "ETA" : "phase ETA"];
    const median = this.#stepSeconds.toSorted((a, b) => a - b)[(this.#stepSeconds.length - 1) >> 1];
    return left > 0 && median !== undefined ? `${label} ${duration(left * median)}` : "";
  }

  #draw(): void {
    const parts = [
      SPINNER[Math.floor(performance.now() / FRAME_MS) % SPINNER.length],
      this.#steps && `${bar(this.#step / this.#steps)} ${this.#step}/${this.#steps}`,
      this.#reward !== undefined && `reward ${this.#reward.toFixed(2)}`,
      this.#eta(),
      this.#activity + this.#detail,
    ];
    this.terminal.setStatus(parts.filter(Boolean).join("  "));
  }
}

/** What a step learned from. Supervised steps run no rollouts, and distillation may have no reward. */
function describeSignal(metrics: Metrics): string {
  const { "train/reward": reward, "train/loss": loss, "distill/kl": kl } = metrics;
  if (reward === undefined && kl !== undefined) return `KL ${decimal(kl)}`;
  if (reward === undefined && loss !== undefined && !("train/rollouts" in metrics)) return `loss ${decimal(loss)}`;
  return `reward ${decimal(reward)}`;
}

/** A group of one cannot tie. */
function describeTies(metrics: Metrics): string {
  const { "train/groups": groups, "train/tiedGroups": tied, "train/rollouts": rollouts } = metrics;
  if (!groups || tied === undefined || (tied === 0 && groups === rollouts)) return "";
  const { "train/tiedWrong": wrong, "train/tiedRight": right } = metrics;
  const kinds = [wrong && `${wrong} all wrong`, right && `${right} all right`].filter(Boolean).join(", ");
  return `${tied}/${groups} groups tied${kinds && ` (${kinds})`}`;
}
