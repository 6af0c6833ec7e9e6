import type { Chat, ChatMessage, Constraint } from "./chat.js";
import type { Abortable, Logger, Metrics, Tokens } from "./common.js";
import type { JsonObject } from "./json.js";
import type { Plugin } from "./plugin.js";
import type { Sampling } from "./rollout.js";

export interface PolicyPlugin extends Plugin {
  open(options: OpenOptions): Promise<Policy>;
  /** Its options are the embedded engine's, so `agl serve` and `agl export` open its runs without their config. */
  readonly embedded?: boolean;
  /** How `agl export` checks its work. Unset, it compares this policy with the embedded engine's reading of the export. */
  readonly exportCheck?: {
    /** Loads the checkpoint and exports it. */
    trained(): PolicyPlugin;
    /** Opens what was written to `dir`, and must give the same log-probs. */
    exported(dir: string): PolicyPlugin;
  };
}

export interface OpenOptions extends Abortable {
  seed: number;
  log: Logger;
  /** The folder that relative paths start from: the config's, under the command. */
  root?: string;
  /** The checkpoint that a folder stands for: a run's best, or else the folder itself. */
  findCheckpoint?(dir: string): Promise<string>;
  /** The policy will only be served or scored, so it need keep nothing for learning. */
  sampleOnly?: boolean;
  /** Open policies whose frozen weights this one may share, if it is another adapter on the same model. */
  beside?: readonly Policy[];
  onDownload?(progress: { file: string; bytes: number; totalBytes: number }): void;
}

/** All that the gateway sees of a model. `sample` takes one request: batching is the backend's job. */
export interface Sampler {
  readonly info: { model: string; contextLength: number };
  /**
   * With `asSampled`, the last message is a reply, written as the model would sample it: after the prompt that it would
   * be given, with its reasoning, and up to its end token. Templates often write a finished turn otherwise.
   */
  encodeChat(chat: Chat, options?: { generationPrompt?: boolean; asSampled?: boolean }): Promise<Tokens>;
  /** With `specialTokens: false`, the spelling of a special token stays ordinary text. */
  encode(text: string, options?: { specialTokens?: boolean }): Promise<Tokens>;
  /**
   * Bad tool syntax comes back as text. With `isPartial`, more tokens will follow, and the content is only as much as
   * none of them can turn into reasoning or a tool call.
   */
  parseReply(tokens: Tokens, chat: Chat, options?: { isPartial?: boolean }): Promise<ChatMessage>;
  sample(request: SampleRequest): Promise<Sample>;
}

export interface SampleRequest extends Sampling, Abortable {
  prompt: Tokens;
  stop?: string[];
  /** The chat that `prompt` encodes, if any. Stop strings then count only in the answer, and not in the reasoning. */
  chat?: Chat;
  /** For a prompt that is not a chat: what the reply must be. `json` is a schema. */
  constraint?: Constraint | { json: JsonObject };
  /** How many of the likeliest tokens to list beside each sampled one. */
  topLogprobs?: number;
  /** Told of each token and its text as it is sampled, by a sampler that can. */
  onToken?(token: number, piece: string): void;
}

/** Some of a vocabulary's ids, packed into a string by `@agl/grammar`. */
export type TokenSet = string;

export interface Sample {
  /** Includes the end token, or the token that completed the stop string. */
  tokens: Tokens;
  /** Without the end token, and cut before the stop string. */
  text: string;
  /** The text of each token, for display. A token that ends inside a character has none. */
  pieces?: readonly string[];
  /** After temperature and `allowed`. At temperature 0, which picks the likeliest token, they are those of 1. */
  logprobs: readonly number[];
  /** What a grammar, top-p or top-k left to choose from at each position, or null for all. A row must be given it. */
  allowed?: readonly (TokenSet | null)[];
  /** If the request asked for them: the likeliest tokens at each position, in order, each with its text. */
  topLogprobs?: readonly (readonly { token: number; piece: string; logprob: number }[])[];
  finish: "end" | "stop" | "length";
  stopString?: string;
  /** 0 is the initial model. */
  version: number;
}

/** The seam between algorithms and compute: a few verbs over token ids. */
export interface Policy extends Sampler {
  readonly info: Sampler["info"] & {
    learningRate: number;
    /** How it spells a call, such as "hermes". `agl export` tells other servers. */
    toolFormat?: string;
  };
  /** Counts publishes. */
  readonly version: number;
  /**
   * The `allowed` that `sample` would give, had it answered the chat with these tokens: unset where the chat asks for no
   * grammar, and null from the first token that leaves it.
   */
  allowed?(chat: Chat, tokens: Tokens): Promise<Row["allowed"]>;
  logprobs(rows: Row[], options?: { weights?: "learner" | "published" | "initial" } & Abortable): Promise<Scores[]>;
  /** Adds to the gradient. It sums over rows and never averages, and so do the returned loss and metrics. */
  forwardBackward<R extends Row>(
    rows: R[],
    loss: Loss<R>,
    options?: { entropy?: boolean } & Abortable,
  ): Promise<{ loss: number; metrics: Metrics }>;
  /** One AdamW update, which clears the gradient. A gradient that is not finite is not applied. */
  optimStep(options?: OptimOptions): Promise<{ gradNorm: number; applied: boolean }>;
  /** Hands the learner's weights to the sampler. */
  publish(): Promise<{ version: number }>;
  /**
   * Starts a new phase from the learner's weights: they become the "initial" ones, and the optimizer forgets its
   * moments. No checkpoint holds the "initial" weights, and `load` leaves them as they are.
   */
  restart?(): Promise<void>;
  /** Writes the learner's weights, the optimizer's state and the version. */
  save(dir: string): Promise<void>;
  /** Restores what `save` wrote, and serves those weights. */
  load(dir: string): Promise<void>;
  export?(dir: string, options?: { merged?: boolean }): Promise<void>;
  close(): Promise<void>;
}

export interface OptimOptions {
  learningRate?: number;
  weightDecay?: number;
  maxGradNorm?: number;
}

export interface Row {
  prompt: Tokens;
  response: Tokens;
  /** Aligned with `response`: 1 where the policy sampled the token, else 0. Unset means all ones. */
  mask?: ArrayLike<number>;
  /** Aligned with `response`, as a sample gives it. Each token is scored among these alone. */
  allowed?: readonly (TokenSet | null)[];
  temperature?: number;
}

/** Aligned with the row's `response`, and 0 where it is masked. */
export interface Scores {
  logprobs: Float32Array;
  entropy?: Float32Array;
}

/** One row's share of the quantity to minimise, with its derivatives. Synchronous and pure. */
export type Loss<R extends Row = Row> = (
  scores: Scores,
  row: R,
) => { value: number; dLogprobs: ArrayLike<number>; dEntropy?: ArrayLike<number>; metrics?: Metrics };
