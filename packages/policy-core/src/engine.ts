// What an engine implements, and what all engines share: their errors, and where a reply ends.
import type { ChatTokenizer, Reasoning } from "@agl/tokenizer";
import { splitThought } from "@agl/tokenizer/internal";
import {
  AglError,
  type OptimOptions,
  type Row,
  type Sample,
  type Sampling,
  type Scores,
  type Tokens,
} from "@agl/types";
import type { ImageFiles, Vision } from "./images.js";

export type WeightSet = "learner" | "published" | "initial";

export interface ReplyRequest extends Required<Sampling> {
  prompt: Tokens;
  images?: ImageFiles;
  stop: string[];
  /** A stop string does not count until the reasoning is over. Unset, there is none. */
  reasoning?: Reasoning;
  endTokens: Tokens;
  /** The EBNF that the reply must follow. */
  grammar?: string;
  topLogprobs?: number;
}

export interface Reply extends Pick<Sample, "tokens" | "logprobs" | "allowed" | "finish" | "version"> {
  /** For each position, in order. */
  likeliest?: [token: number, logprob: number][][];
}

/** The derivatives of the loss with respect to one row's scores. */
export interface Derivatives {
  dLogprobs: Float32Array;
  dEntropy?: Float32Array;
}

/** All of a policy's numbers. Its input has been checked. `sample` may be called at any time, the others one at a time. */
export interface Engine {
  /** Unset, the model reads only text. */
  readonly vision?: Vision;
  sample(request: ReplyRequest, signal?: AbortSignal, onToken?: (token: number) => void): Promise<Reply>;
  /** Groups the indices of rows into the batches that `score` and `learn` take. */
  batches(rows: Row[]): number[][];
  score(batch: { rows: Row[]; images?: ImageFiles; weights: WeightSet }, signal?: AbortSignal): Promise<Scores[]>;
  /** A forward pass, `derive`, and a backward pass. */
  learn(
    batch: { rows: Row[]; images?: ImageFiles; entropy: boolean },
    derive: (scores: Scores[]) => Derivatives[],
    signal?: AbortSignal,
  ): Promise<void>;
  /** Adds the backward passes since the last call to the gradient, or else forgets them. */
  settle(keep: boolean): Promise<void>;
  optimStep(settings: Required<OptimOptions>): Promise<{ gradNorm: number; applied: boolean }>;
  /** See `Policy.restart`. */
  restart(): Promise<void>;
  /** Resolves to the version that is then served, as does `load`. */
  publish(): Promise<number>;
  save(dir: string): Promise<void>;
  load(dir: string): Promise<number>;
  export(dir: string, merged: boolean): Promise<void>;
  close(): Promise<void>;
}

export const cancelled = (signal?: AbortSignal) =>
  new AglError("AGL_CANCELLED", "The policy's work was cancelled.", { cause: signal?.reason });

export const closed = () => new AglError("AGL_CANCELLED", "The policy has been closed. Open it again to use it.");

export function diverged(): AglError {
  const remedy = "Lower the learning rate, and start again from an earlier checkpoint.";
  return new AglError("AGL_DIVERGED", `The model's probabilities are not numbers. ${remedy}`);
}

type Stops = Pick<ReplyRequest, "stop" | "reasoning">;

/** The first stop string in a reply's answer, and where in the whole text it starts. */
function findStop(text: string, { stop, reasoning = "none" }: Stops): { stopString: string; at: number } | undefined {
  const start = text.length - splitThought(text, reasoning).answer.length;
  const found = stop.map((stopString) => ({ stopString, at: text.indexOf(stopString, start) }));
  return found.filter(({ at }) => at >= 0).sort((a, b) => a.at - b.at)[0];
}

/** Says why a reply is complete, if it is. Ask after each token. */
export function finishTest(
  request: Stops & Pick<ReplyRequest, "endTokens" | "maxTokens">,
  decode: (tokens: Tokens) => string,
): (tokens: Tokens) => Sample["finish"] | undefined {
  const { stop, endTokens, maxTokens, reasoning = "none" } = request;
  const close = reasoning === "none" ? "" : reasoning.close;
  // A token is at least a byte, so a string that was just completed lies within this many of them.
  const window = Math.max(0, ...[...stop, close].map((text) => Buffer.byteLength(text))) + 1;
  // Long reasoning may hold a stop string on every line, and is not decoded again for each.
  let isThinking = false;

  function hasStopped(tokens: Tokens): boolean {
    const tail = decode(tokens.slice(-window));
    isThinking &&= !tail.includes(close);
    if (isThinking || !stop.some((text) => tail.includes(text))) return false;
    const text = decode(tokens);
    isThinking = splitThought(text, reasoning).thought !== undefined && !text.includes(close);
    return findStop(text, request) !== undefined;
  }

  return (tokens) => {
    if (endTokens.includes(tokens.at(-1) as number)) return "end";
    if (stop.length > 0 && hasStopped(tokens)) return "stop";
    return tokens.length >= maxTokens ? "length" : undefined;
  };
}

export function withText(
  { likeliest, allowed, ...reply }: Reply,
  stops: Stops,
  { decode, piecer }: ChatTokenizer,
): Sample {
  const topLogprobs = likeliest?.map((top) =>
    top.map(([token, logprob]) => ({ token, piece: decode([token]), logprob })),
  );
  const sample = {
    ...reply,
    pieces: reply.tokens.map(piecer()),
    ...(allowed?.some(Boolean) && { allowed }),
    ...(topLogprobs && { topLogprobs }),
  };
  const text = decode(reply.finish === "end" ? reply.tokens.slice(0, -1) : reply.tokens);
  const found = findStop(text, stops);
  return found ? { ...sample, text: text.slice(0, found.at), stopString: found.stopString } : { ...sample, text };
}
