// How rows are shared out among the workers, and how their numbers travel.
import type { Derivatives, ImageFiles } from "@agl/policy-core";
import type { Row, Scores } from "@agl/types";
import { filesFor } from "./vision.js";

/** The positions in a row's response that have a score. */
const scoredIn = ({ response, mask }: Row) => [...response.keys()].filter((i) => !mask || mask[i]);

/** Nothing after the last scored token is read. */
const lengthOf = (row: Row) => row.prompt.length + (scoredIn(row).at(-1) ?? -1) + 1;

/** Groups rows of like length, so that each worker's share has at most `tokens` with padding, or is one longer row. */
export function microBatches(rows: Row[], workers: number, tokens: number): number[][] {
  const longestFirst = rows.map((row, index) => ({ index, length: lengthOf(row) })).sort((a, b) => b.length - a.length);
  const batches: number[][] = [];
  while (longestFirst[0]) {
    const each = Math.max(1, Math.floor(tokens / longestFirst[0].length));
    batches.push(longestFirst.splice(0, each * workers).map(({ index }) => index));
  }
  return batches;
}

/** One worker's rows of a batch, which is dealt out like cards. */
export class Share {
  readonly #rows: { index: number; row: Row; scored: number[] }[];

  constructor(batch: Row[], rank: number, workers: number) {
    this.#rows = batch.flatMap((row, index) => (index % workers === rank ? { index, row, scored: scoredIn(row) } : []));
  }

  /** As scoring.py takes them. A worker with no rows must still run the model, since it holds a part of every layer. */
  inputs(images?: ImageFiles): { rows: object[]; images: object } {
    if (this.#rows.length === 0)
      return { rows: [{ tokens: [0], scored: [], allowed: [], temperature: 1 }], images: {} };
    const rows = this.#rows.map(({ row, scored }) => ({
      tokens: row.prompt.concat(row.response).slice(0, lengthOf(row)),
      scored: scored.map((position) => row.prompt.length + position),
      allowed: scored.map((position) => row.allowed?.[position] ?? null),
      // Greedy samples report the log-probs of temperature 1.
      temperature: row.temperature || 1,
    }));
    return {
      rows,
      images: filesFor(
        rows.flatMap(({ tokens }) => tokens),
        images,
      ),
    };
  }

  /** Puts each row's scores at its place in `batch`. The worker sends every log-prob, and then every entropy. */
  readScores(encoded: string, entropy: boolean, batch: Scores[]): void {
    const values = decodeFloats(encoded);
    let next = 0;
    for (const key of entropy ? (["logprobs", "entropy"] as const) : (["logprobs"] as const)) {
      for (const { index, row, scored } of this.#rows) {
        const aligned = new Float32Array(row.response.length);
        for (const position of scored) aligned[position] = values[next++] as number;
        batch[index] = { ...batch[index], [key]: aligned } as Scores;
      }
    }
  }

  /** In the order of the scores. */
  writeDerivatives(batch: Derivatives[], entropy: boolean): string {
    const keys = entropy ? (["dLogprobs", "dEntropy"] as const) : (["dLogprobs"] as const);
    const values = keys.flatMap((key) =>
      this.#rows.flatMap(({ index, scored }) => scored.map((position) => batch[index]?.[key]?.[position] ?? 0)),
    );
    return Buffer.from(Float32Array.from(values).buffer).toString("base64");
  }
}

/** The copy starts on a multiple of four bytes, as a pooled Buffer need not. */
export const decodeFloats = (base64: string) => new Float32Array(new Uint8Array(Buffer.from(base64, "base64")).buffer);
