import { type ChatTokenizer, END_THINK, splitThought } from "@agl/tokenizer";
import { AglError, type Sample, type Tokens } from "@agl/types";
import type { Reply, ReplyRequest } from "./engine.js";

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
  // A token is at least a byte, so a string that was just completed lies within this many of them.
  const window = Math.max(0, ...[...stop, END_THINK].map((text) => Buffer.byteLength(text))) + 1;
  // Long reasoning may hold a stop string on every line, and is not decoded again for each.
  let isThinking = false;

  function hasStopped(tokens: Tokens): boolean {
    const tail = decode(tokens.slice(-window));
    isThinking &&= !tail.includes(END_THINK);
    if (isThinking || !stop.some((text) => tail.includes(text))) return false;
    const text = decode(tokens);
    isThinking = splitThought(text, reasoning).thought !== undefined && !text.includes(END_THINK);
    return findStop(text, request) !== undefined;
  }

  return (tokens) => {
    if (endTokens.includes(tokens.at(-1) as number)) return "end";
    if (stop.length > 0 && hasStopped(tokens)) return "stop";
    return tokens.length >= maxTokens ? "length" : undefined;
  };
}

export function withText(reply: Reply, stops: Stops, { decode, piecer }: ChatTokenizer): Sample {
  const sample = { ...reply, pieces: reply.tokens.map(piecer()) };
  const text = decode(reply.finish === "end" ? reply.tokens.slice(0, -1) : reply.tokens);
  const found = findStop(text, stops);
  return found ? { ...sample, text: text.slice(0, found.at), stopString: found.stopString } : { ...sample, text };
}
