import { randomBytes } from "node:crypto";
import type { Rollout, Store } from "@agl/types";
import { type Exact, spellingAt } from "@agl/utils";
import { spellingOf } from "@agl/utils/internal";
import type { z } from "zod";
import type { Options } from "./options.js";
import { TerminalLog } from "./terminal-log.js";
import { QUEUE, recordOf, STATUSES, stateOf, viewOf, withRecord } from "./view.js";
import { type newRolloutsSchema, refusal, type State, type StatusPatch } from "./wire.js";

/** The id of the resources that point AGL's runners at this gateway. */
export const RESOURCES_ID = QUEUE;

const NEXT_STATES: Partial<Record<State, State[]>> = {
  queuing: ["running", "failed"],
  running: ["succeeded", "failed"],
};

export class Rollouts {
  readonly #log = new TerminalLog();
  readonly #patching = new Map<string, Promise<unknown>>();

  constructor(
    private readonly store: Store,
    private readonly options: Options,
  ) {}

  async create({ value: requests, spelling }: Exact<z.output<typeof newRolloutsSchema>>): Promise<Rollout[]> {
    const { trainTemperature, valTemperature } = this.options;
    const spellingFor = (index: number) =>
      spellingOf({ input: spellingAt(spelling, index, "input"), metadata: spellingAt(spelling, index, "metadata") });
    const rollouts = await this.store.enqueue(
      requests.map(({ rollout_id, input, is_train, config, metadata }, index) => ({
        id: rollout_id ?? randomBytes(16).toString("hex"),
        input,
        mode: is_train ? "train" : "val",
        queue: QUEUE,
        runId: QUEUE,
        resourcesId: RESOURCES_ID,
        // The protocol has no way back to `queuing`.
        config: { timeoutSeconds: config.timeout_seconds || null, maxAttempts: 1 },
        sampling: { temperature: is_train ? trainTemperature : valTemperature },
        metadata: withRecord(metadata, {
          format: 1,
          config,
          state: "queuing",
          version: 1,
          spelling: spellingFor(index),
        }),
      })),
    );
    const foreign = rollouts.find(({ queue }) => queue !== QUEUE);
    if (foreign) throw refusal(409, `Rollout ${foreign.id} belongs to another run in this store. Use another id.`);
    return rollouts;
  }

  async get(id: string): Promise<Rollout> {
    const rollout = await this.#find(id);
    if (!rollout) throw refusal(404, `Rollout not found: ${id}`);
    return rollout;
  }

  async list(states: State[], limit?: number): Promise<Rollout[]> {
    const statuses = states.flatMap((state) => STATUSES[state]);
    return (await this.store.listRollouts({ queue: QUEUE, statuses, limit })).items;
  }

  async terminal(query: { after: number; limit: number }) {
    const finished = await this.list(["succeeded", "failed"]);
    for (const rollout of finished.sort((a, b) => (a.endTime ?? 0) - (b.endTime ?? 0))) this.#log.note(rollout);
    return this.#log.page(query);
  }

  async delete(id: string): Promise<void> {
    if (await this.#find(id)) await this.store.deleteRollouts([id]);
    this.#log.forget(id);
  }

  /** One rollout's patches are applied one at a time. */
  patch(id: string, patch: StatusPatch): Promise<Rollout> {
    const apply = () => this.#apply(id, patch);
    const result = (this.#patching.get(id) ?? Promise.resolve()).then(apply, apply);
    this.#patching.set(id, result);
    return result.finally(() => this.#patching.get(id) === result && this.#patching.delete(id));
  }

  async #apply(id: string, patch: StatusPatch): Promise<Rollout> {
    const rollout = await this.get(id);
    if (Object.keys(patch).length === 0) return rollout;
    const { state, ...texts } = patch;
    if (state !== undefined && !(await this.#move(rollout, patch))) {
      throw refusal(409, `Rollout ${id}: cannot transition ${stateOf(await this.get(id))} -> ${state}`);
    }
    const { created_at: _, ...status } = viewOf(rollout).status;
    const changes = {
      ...texts,
      state: state ?? status.state,
      version: status.version + 1,
      updated_at: Date.now() / 1000,
    };
    const metadata = withRecord(rollout.metadata, { ...recordOf(rollout), ...status, ...changes });
    const patched = await this.store.updateRollout(id, { metadata });
    this.#log.note(patched);
    return patched;
  }

  /** False if the move is not allowed, or if a runner or a timeout got there first. */
  async #move(rollout: Rollout, { state, last_attempt_id, error_message }: StatusPatch): Promise<boolean> {
    const { store } = this;
    if (!state || state === "queuing" || !NEXT_STATES[stateOf(rollout)]?.includes(state)) return false;
    let { attempt } = rollout;
    if (state === "running") {
      const attemptId = last_attempt_id ?? recordOf(rollout).last_attempt_id ?? "0";
      attempt = (await store.claim({ rolloutId: rollout.id, attemptId }))[0]?.attempt ?? null;
      if (!attempt) return false;
    }
    if (!attempt) return (await store.updateRollout(rollout.id, { status: state })).status === state;
    const error = state === "failed" ? { code: "AGL_AGENT_FAILED", message: error_message ?? "It failed." } : null;
    return (await store.updateAttempt(attempt, { status: state, error })).status === state;
  }

  async #find(id: string): Promise<Rollout | undefined> {
    const [rollout] = (await this.store.listRollouts({ ids: [id] })).items;
    if (rollout?.queue !== QUEUE) return undefined;
    this.#log.note(rollout);
    return rollout;
  }
}
