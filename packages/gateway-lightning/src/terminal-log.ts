import { isFinished, isObject, type Rollout } from "@agl/types";
import { stateOf } from "./view.js";

/** Rollouts in the order in which they were seen to have finished. A deleted one leaves only a gap. */
export class TerminalLog {
  readonly #entries = new Map<string, { position: number; item: object }>();
  #total = 0;

  note(rollout: Rollout): void {
    const { id, input, mode } = rollout;
    if (!isFinished(rollout) || this.#entries.has(id)) return;
    const dataId = isObject(input) ? (input.data_id ?? input.instance_id) : undefined;
    const item = { rollout_id: id, state: stateOf(rollout), data_id: String(dataId ?? ""), is_train: mode === "train" };
    this.#entries.set(id, { position: this.#total++, item });
  }

  forget(id: string): void {
    this.#entries.delete(id);
  }

  page({ after, limit }: { after: number; limit: number }) {
    const start = Math.max(0, after);
    const end = Math.max(start, Math.min(start + Math.max(1, limit), this.#total));
    const entries = [...this.#entries.values()].filter(({ position }) => position >= start && position < end);
    return { items: entries.map(({ item }) => item), next_after: end, total_terminal: this.#total };
  }
}
