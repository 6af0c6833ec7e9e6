import type { Sample, SampleRequest, Sampling } from "@agl/types";
import { at, nextLogprobs, type Table } from "./table.js";
import { decode, END, VOCABULARY } from "./tokenizer.js";

const BYTES = [...Array(VOCABULARY).keys()];

export function sample(
  table: Table,
  request: SampleRequest & { maxTokens: number },
  random: () => number,
): Omit<Sample, "version"> {
  const { prompt, maxTokens, temperature = 1, stop = [] } = request;
  const tokens: number[] = [];
  const pieces: string[] = [];
  const logprobs: number[] = [];
  const stops = stop.filter((string) => string !== "");
  const endsWith = (string: string) => decode(tokens.slice(-string.length)) === string;

  while (tokens.length < maxTokens) {
    const next = nextLogprobs(table, tokens.at(-1) ?? prompt.at(-1) ?? END, temperature);
    const token = temperature === 0 ? next.indexOf(Math.max(...next)) : draw(next.map(Math.exp), request, random);
    tokens.push(token);
    // The learner's scores are 32-bit, and the two must agree exactly.
    logprobs.push(Math.fround(at(next, token)));
    const piece = decode([token]);
    pieces.push(piece);
    request.onToken?.(token, piece);
    if (token === END) return { tokens, pieces, logprobs, text: decode(tokens), finish: "end" };
    const stopString = stops.find(endsWith);
    if (stopString) {
      return {
        tokens,
        pieces,
        logprobs,
        text: decode(tokens.slice(0, -stopString.length)),
        finish: "stop",
        stopString,
      };
    }
  }
  return { tokens, pieces, logprobs, text: decode(tokens), finish: "length" };
}

/** One of the `topK` likeliest tokens, and among those, of the fewest that hold `topP` of their probability. */
function draw(probabilities: Float64Array, { topK = 0, topP = 1 }: Sampling, random: () => number): number {
  const p = (token: number) => probabilities[token] as number;
  const indexAtShare = (tokens: number[], share: number) => {
    let remaining = share * tokens.reduce((total, token) => total + p(token), 0);
    const index = tokens.findIndex((token) => {
      remaining -= p(token);
      return remaining <= 0;
    });
    return index < 0 ? tokens.length - 1 : index;
  };

  let candidates = BYTES;
  if (topK > 0 || topP < 1) {
    candidates = candidates.toSorted((a, b) => p(b) - p(a)).slice(0, topK || undefined);
    candidates = candidates.slice(0, indexAtShare(candidates, topP) + 1);
  }
  return at(candidates, indexAtShare(candidates, random()));
}
