import type { ChatMessage, Sampler, Tokens } from "@agl/types";
import { earliestStart } from "@agl/types/internal";
import { isChat, type Query } from "./model.js";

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
      ? await sampler.parseReply([...tokens], input, { isPartial: true })
      : { role: "assistant", content: text };
    if (reply.tool_calls) return;
    const content = settledText(reply.content ?? "", stop);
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

/** The start of a growing reply's text that no later token can take back, by making it a stop string. */
function settledText(text: string, stops: readonly string[]): string {
  const ends = stops.map((stop) => earliestStart(text, stop));
  // The space before a tool call is not part of the text, and U+FFFD stands for a character that is half sampled.
  return text
    .slice(0, Math.min(text.length, ...ends))
    .replace(/\uFFFD+$/, "")
    .trimEnd();
}
