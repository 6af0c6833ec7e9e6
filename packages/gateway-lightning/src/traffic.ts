import { createHash } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { type ModelServer, refusal } from "./wire.js";

/** The model servers that the trainer has registered, and whether requests may go to them now. */
export class Traffic {
  readonly state = { paused: false, retry_after_seconds: 5, reason: null as string | null, inflight: 0 };
  readonly #servers = new Map<string, ModelServer>();
  readonly #changes = new EventEmitter().setMaxListeners(0);
  /** Between the trainer's DELETE and its POST, requests wait and are not refused. */
  #isReplacing = false;

  constructor(private readonly model: string | undefined) {}

  register(servers: ModelServer[]): void {
    for (const server of servers) this.#servers.set(JSON.stringify([server.model, server.endpoint]), server);
    this.#isReplacing &&= servers.length === 0;
    this.#changes.emit("change");
  }

  clear(): void {
    this.#isReplacing ||= this.#servers.size > 0;
    this.#servers.clear();
  }

  pause(pause: { retry_after_seconds: number; reason: string | null }): void {
    Object.assign(this.state, pause, { paused: true });
  }

  resume(): void {
    Object.assign(this.state, { paused: false, reason: null });
    this.#changes.emit("change");
  }

  /** Runs `work` on the rollout's server, once requests may flow. A request that waits does not count as in flight. */
  async send<T>(rolloutId: string, signal: AbortSignal, work: (server: ModelServer, waited: boolean) => Promise<T>) {
    let waited = false;
    for (; this.#isReplacing || this.state.paused; waited = true) await once(this.#changes, "change", { signal });
    const server = this.#route(rolloutId);
    this.state.inflight++;
    return work(server, waited).finally(() => this.state.inflight--);
  }

  /** A rollout stays on one server, which keeps its prefix cache warm. */
  #route(rolloutId: string): ModelServer {
    const all = [...this.#servers.values()];
    const names = [...new Set(all.map(({ model }) => model))];
    const name = this.model ?? (names.length === 1 ? names[0] : undefined);
    const servers = all.filter(({ model }) => model === name).sort((a, b) => (a.endpoint < b.endpoint ? -1 : 1));
    if (servers.length === 0) {
      const remedy = `The trainer has registered ${names.join(" and ")}. Name one with --model.`;
      throw refusal(
        503,
        `No server is registered for ${name ?? "the model"}. ${names.length ? remedy : "Start the trainer."}`,
      );
    }
    const hash = createHash("sha256").update(rolloutId).digest().readBigUInt64BE();
    return servers[Number(hash % BigInt(servers.length))] as ModelServer;
  }
}
