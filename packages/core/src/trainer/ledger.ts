import { type Rollout, readCall, type Store } from "@agl/types";

const PAGE = 500;

/** The run's spent rollouts, oldest first. Stores never evict, so this is what keeps one from growing without end. */
export class Ledger {
  readonly #ids = new Set<string>();

  constructor(private readonly store: Store) {}

  add(id: string): void {
    this.#ids.add(id);
  }

  async discard(ids: string[]): Promise<void> {
    for (const id of ids) this.#ids.delete(id);
    for (let start = 0; start < ids.length; start += PAGE)
      await this.store.deleteRollouts(ids.slice(start, start + PAGE));
  }

  async prune(keep: number): Promise<void> {
    if (this.#ids.size > keep) await this.discard([...this.#ids].slice(0, this.#ids.size - keep));
  }

  /**
   * Takes over the rollouts of an interrupted run that resumes after `step`. Those that the checkpoint's own weights
   * finished stay, to be found by their ids; whatever came later, or was cut short, is deleted and will run again.
   */
  async reclaim(runId: string, step: number, version: number): Promise<void> {
    const stale: string[] = [];
    for (let offset = 0, total = 1; offset < total; offset += PAGE) {
      const page = await this.store.listRollouts({ runId, offset, limit: PAGE });
      total = page.total;
      for (const rollout of page.items) {
        if (await this.#stands(rollout, step, version)) this.add(rollout.id);
        else stale.push(rollout.id);
      }
    }
    await this.discard(stale);
  }

  async #stands({ id, status, attempt, metadata }: Rollout, step: number, version: number): Promise<boolean> {
    const launchedAt = Number(metadata["agl.step"]);
    if (launchedAt < step) return status === "succeeded" || status === "failed";
    if (launchedAt > step || status !== "succeeded") return false;
    const spans = await this.store.listSpans(id, { attemptId: attempt?.attemptId, names: ["agl.call"] });
    const calls = spans.flatMap((span) => readCall(span) ?? []);
    // An agent that swallows errors "succeeds" with a dead gateway, so a rollout must show its calls.
    return (
      calls.length > 0 && calls.every(({ outcome, sample }) => outcome === "ok" && (sample?.version ?? 0) === version)
    );
  }
}
