import { createMatchers, type Matcher, replyGrammar, tokenSet } from "@agl/grammar";
import type { Chat, Sample, SampleRequest, Sampling, TokenSet, Tokens } from "@agl/types";
import { at, nextLogprobs, type Table } from "./table.js";
import { decode, END, VOCABULARY } from "./tokenizer.js";

const BYTES = [...Array(VOCABULARY).keys()];
const startMatcher = createMatchers(() => ({
  tokenBytes: () => BYTES.map((byte) => Buffer.from(decode([byte]))),
  endTokens: [END],
}));

type Request = SampleRequest & { maxTokens: number };

export async function sample(table: Table, request: Request, random: () => number): Promise<Omit<Sample, "version">> {
  const matcher = await matcherFor(request);
  return sampleWithin(matcher, table, request, random).finally(matcher?.close);
}

export async function allowedAlong(chat: Chat, tokens: Tokens) {
  const matcher = await matcherFor({ chat });
  return matcher?.follow(tokens).finally(matcher.close);
}

function matcherFor(request: Pick<SampleRequest, "chat" | "constraint">) {
  const grammar = replyGrammar(request);
  return grammar === undefined ? undefined : startMatcher(grammar);
}

async function sampleWithin(matcher: Matcher | undefined, table: Table, request: Request, random: () => number) {
  const { prompt, maxTokens, temperature = 1, stop = [] } = request;
  const tokens: number[] = [];
  const logprobs: number[] = [];
  const allowed: (TokenSet | null)[] = [];
  const endsWith = (string: string) => string !== "" && decode(tokens.slice(-string.length)) === string;
  let stopString: string | undefined;

  while (tokens.length < maxTokens && tokens.at(-1) !== END && !stopString) {
    const previous = tokens.at(-1) ?? prompt.at(-1) ?? END;
    const among = (set: TokenSet | null) => nextLogprobs(table, previous, temperature, set);
    const grammatical = matcher ? await matcher.allowed() : null;
    const next = among(grammatical);
    const { token, kept } =
      temperature === 0 ? { token: next.indexOf(Math.max(...next)) } : draw(next.map(Math.exp), request, random);
    const set = kept ? tokenSet(kept, VOCABULARY) : grammatical;
    tokens.push(token);
    allowed.push(set);
    // The learner's scores are 32-bit, and the two must agree exactly.
    logprobs.push(Math.fround(at(kept ? among(set) : next, token)));
    matcher?.accept(token);
    request.onToken?.(token, decode([token]));
    if (token !== END) stopString = stop.find(endsWith);
  }
  const finish: Sample["finish"] = stopString ? "stop" : tokens.at(-1) === END ? "end" : "length";
  return {
    tokens,
    pieces: tokens.map((token) => decode([token])),
    logprobs,
    ...(allowed.some(Boolean) && { allowed }),
    text: decode(stopString ? tokens.slice(0, -stopString.length) : tokens),
    finish,
    ...(stopString && { stopString }),
  };
}

/** With top-k or top-p, it has `kept` the `topK` likeliest tokens, and of those the fewest that hold `topP` of their mass. */
function draw(
  probabilities: Float64Array,
  { topK = 0, topP = 1 }: Sampling,
  random: () => number,
): { token: number; kept?: number[] } {
  const p = (token: number) => probabilities[token] as number;
  const indexAtShare = (tokens: number[], share: number) => {
    let remaining = share * tokens.reduce((total, token) => total + p(token), 0);
    const index = tokens.findIndex((token) => {
      remaining -= p(token);
      return remaining <= 0;
    });
    return index < 0 ? tokens.length - 1 : index;
  };

  const possible = BYTES.filter((token) => p(token) !== 0);
  if (topK === 0 && topP === 1) return { token: at(possible, indexAtShare(possible, random())) };
  const likeliest = possible.sort((a, b) => p(b) - p(a)).slice(0, topK || undefined);
  const kept = likeliest.slice(0, indexAtShare(likeliest, topP) + 1);
  return { token: at(kept, indexAtShare(kept, random())), kept };
}
