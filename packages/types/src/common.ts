export type Tokens = readonly number[];
export type Metrics = Record<string, number>;
export type Logger = Pick<Console, "debug" | "info" | "warn" | "error">;

export interface Abortable {
  signal?: AbortSignal;
}
