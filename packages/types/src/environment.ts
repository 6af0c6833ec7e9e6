import type { Abortable } from "./common.js";
import type { JsonObject } from "./json.js";

export interface Environment<Task> {
  open(task: Task, options?: { seed?: number } & Abortable): Promise<Episode>;
}

export interface Episode {
  readonly first: Observation;
  step(action: string): Promise<{ observation: Observation; reward: number; done: boolean; truncated?: boolean }>;
  close(): Promise<void>;
}

export interface Observation {
  text: string;
  /** The actions that are allowed now, where the environment knows them. */
  actions?: string[];
  info?: JsonObject;
}
