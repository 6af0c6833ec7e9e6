import type { ChatTokenizer } from "@agl/tokenizer";
import { AglError, type Sample, type Tokens } from "@agl/types";
import type { Reply, ReplyRequest } from "./engine.js";

export function diverged(): AglError {
  const remedy = "Lower the learning rate, and start again from an earlier checkpoint.";
  return new AglError("AGL_DIVERGED", `The model's probabilities are not numbers. ${remedy}`);
}

/** Says why a reply is complete, if it is. Ask after each token. */
export function finishTest(
  { stop, endTokens, maxTokens }: Pick<ReplyRequest, "stop" | "endTokens" | "maxTokens">,
  decode: (tokens: Tokens) => string,
): (tokens: Tokens) => Sample["finish"] | undefined {
  // A token is at least a byte, so a string that was just completed lies within this many of them.
  const window = Math.max(0, ...stop.map((text) => Buffer.byteLength(text))) + 1;
  return (tokens) => {
    if (endTokens.includes(tokens.at(-1) as number)) return "end";
    const tail = stop.length > 0 ? decode(tokens.slice(-window)) : "";
    if (stop.some((text) => tail.includes(text))) return "stop";
    return tokens.length >= maxTokens ? "length" : undefined;
  };
}

export function withText(reply: Reply, stop: string[], { decode, piecer }: ChatTokenizer): Sample {
  const sample = { ...reply, pieces: reply.tokens.map(piecer()) };
  const text = decode(reply.finish === "end" ? reply.tokens.slice(0, -1) : reply.tokens);
  const [stopString] = stop.filter((one) => text.includes(one)).sort((a, b) => text.indexOf(a) - text.indexOf(b));
  return stopString ? { ...sample, text: text.slice(0, text.indexOf(stopString)), stopString } : { ...sample, text };
}
