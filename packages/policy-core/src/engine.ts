import type { Reasoning } from "@agl/tokenizer";
import type { OptimOptions, Row, Sample, Sampling, Scores, Tokens } from "@agl/types";

export type WeightSet = "learner" | "published" | "initial";

export interface ReplyRequest extends Required<Sampling> {
  prompt: Tokens;
  stop: string[];
  /** A stop string does not count until the reasoning is over. Unset, there is none. */
  reasoning?: Reasoning;
  endTokens: Tokens;
}

export type Reply = Pick<Sample, "tokens" | "logprobs" | "finish" | "version">;

/** The derivatives of the loss with respect to one row's scores. */
export interface Derivatives {
  dLogprobs: Float32Array;
  dEntropy?: Float32Array;
}

/** All of a policy's numbers. Its input has been checked. `sample` may be called at any time, the others one at a time. */
export interface Engine {
  sample(request: ReplyRequest, signal?: AbortSignal, onToken?: (token: number) => void): Promise<Reply>;
  /** Groups the indices of rows into the batches that `score` and `learn` take. */
  batches(rows: Row[]): number[][];
  score(batch: { rows: Row[]; weights: WeightSet }, signal?: AbortSignal): Promise<Scores[]>;
  /** A forward pass, `derive`, and a backward pass. */
  learn(
    batch: { rows: Row[]; entropy: boolean },
    derive: (scores: Scores[]) => Derivatives[],
    signal?: AbortSignal,
  ): Promise<void>;
  /** Adds the backward passes since the last call to the gradient, or else forgets them. */
  settle(keep: boolean): Promise<void>;
  optimStep(settings: Required<OptimOptions>): Promise<{ gradNorm: number; applied: boolean }>;
  /** Resolves to the version that is then served, as does `load`. */
  publish(): Promise<number>;
  save(dir: string): Promise<void>;
  load(dir: string): Promise<number>;
  export(dir: string, merged: boolean): Promise<void>;
  close(): Promise<void>;
}
