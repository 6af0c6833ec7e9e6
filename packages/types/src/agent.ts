import type { Metrics } from "./common.js";
import type { Json, JsonObject } from "./json.js";
import type { Resources } from "./resources.js";
import type { Attempt, AttemptRef, Mode } from "./rollout.js";
import type { NewSpan } from "./span.js";

export type Agent<Task> = (task: Task, ctx: AgentContext) => AgentResult | Promise<AgentResult>;

/** A number is the final reward, and a boolean counts as 1 or 0. */
export type AgentResult =
  // biome-ignore lint/suspicious/noConfusingVoidType: an agent that reports through `ctx.reward` returns nothing.
  number | boolean | null | void | { reward?: number | boolean | null; output?: Json; metrics?: Metrics };

export interface AgentContext {
  /** Reading it throws when the run has no model. */
  readonly llm: Llm;
  readonly resources: Resources;
  /** The folder of the config, from which relative paths start. */
  readonly root?: string;
  readonly tracer: Tracer;
  /** Aborts when the rollout times out or is cancelled. */
  readonly signal: AbortSignal;
  readonly rollout: { id: string; mode: Mode | null; attempt: Attempt; seed: number; metadata: JsonObject };
  /** Reports a reward for the latest model call. */
  reward(value: number, options?: { parts?: Metrics; reason?: string }): Promise<void>;
  /** Records an observation that no later call will show. */
  observe(text: string): Promise<void>;
}

/** Where an OpenAI-compatible client finds the model, for one attempt. */
export interface Llm {
  baseURL: string;
  apiKey: string;
  model: string;
  /** The same model, with calls recorded under a role's name. */
  as(agent: string): Llm;
}

export interface Tracer {
  /** Spans started under `work` go to `sink`, and are flushed before this settles. A tracing fault never rejects it. */
  run<T>(ref: AttemptRef, sink: (spans: NewSpan[]) => Promise<unknown>, work: () => Promise<T>): Promise<T>;
  span<T>(name: string, work: () => Promise<T>, options?: { attributes?: JsonObject }): Promise<T>;
  close(): Promise<void>;
}
