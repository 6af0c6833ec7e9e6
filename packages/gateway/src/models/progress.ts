import type { ChatMessage, Sampler, Tokens } from "@agl/types";
import { isChat, type Query } from "./model.js";

const CALL = "<tool_call>";
/** A reply that opens with one of these may turn out to be reasoning, or a tool call as a whole. */
const OPENINGS = { always: ["<think>"], withTools: ["{", "<|python_tag|>"] };

/** Turns a sampler's tokens into calls of `onProgress`. `done` resolves after the last of them. */
export function follow(sampler: Sampler, { input, stop = [], onProgress }: Query, prompt: Tokens) {
  const tokens: number[] = [];
  let text = "";
  let reported = 0;
  let reports = Promise.resolve();

  async function report(): Promise<void> {
    if (reported === tokens.length) return;
    reported = tokens.length;
    const reply: ChatMessage = isChat(input)
      ? await sampler.parseReply([...tokens], input)
      : { role: "assistant", content: text };
    if (reply.tool_calls) return;
    const content = settledText(reply.content ?? "", stop, isChat(input) && Boolean(input.tools));
    const usage = { promptTokens: prompt.length, completionTokens: reported };
    onProgress?.({ reply: { ...reply, content }, finish: "length", prompt, sample: null, usage });
  }

  return {
    onToken(token: number, piece: string): void {
      tokens.push(token);
      text += piece;
      reports = reports.then(report);
      reports.catch(() => {}); // `done` reports it.
    },
    done: () => reports,
  };
}

/** The start of a growing reply's text that no later token can take back, by making it a stop string or a tool call. */
function settledText(text: string, stops: readonly string[], hasTools: boolean): string {
  const start = text.trimStart();
  const openings = [...OPENINGS.always, ...(hasTools ? OPENINGS.withTools : [])];
  if (openings.some((opening) => opening.startsWith(start.slice(0, opening.length)))) return "";
  const ends = [...stops, ...(hasTools ? [CALL] : [])].map((mark) => earliestStart(text, mark));
  // The space before a tool call is not part of the text, and U+FFFD stands for a character that is half sampled.
  return text
    .slice(0, Math.min(text.length, ...ends))
    .replace(/\uFFFD+$/, "")
    .trimEnd();
}

/** Where `mark` occurs, or else where the text ends with the beginning of it. */
function earliestStart(text: string, mark: string): number {
  const whole = text.indexOf(mark);
  if (whole >= 0) return whole;
  let at = Math.max(0, text.length - mark.length + 1);
  while (!mark.startsWith(text.slice(at))) at++;
  return at;
}
