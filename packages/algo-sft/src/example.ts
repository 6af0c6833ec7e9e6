import type { Chat, Row, Sampler, Tokens } from "@agl/types";

/** A conversation to learn from. */
export interface Example extends Chat {
  /** The positions in `messages` of the replies to imitate. */
  replies: number[];
  /** Where it was read, for a person who must find it. */
  source: string;
}

/**
 * One row for each reply, whose prompt is what the model would be shown at that turn. Rendering each turn afresh stays
 * right for templates that rewrite history, and the policy computes the shared prefix only once.
 */
export function rowsOf({ replies, messages, source: _, ...settings }: Example, sampler: Sampler): Promise<Row[]> {
  return Promise.all(
    replies.map(async (index) => {
      const upTo = (end: number) => ({ ...settings, messages: messages.slice(0, end) });
      const prompt = await sampler.encodeChat(upTo(index));
      const whole = await sampler.encodeChat(upTo(index + 1), { generationPrompt: false, asSampled: true });
      // A policy that does not know `asSampled` gives its template's text, in which the prompt's last token may merge
      // with the reply's first. So the reply starts where the two encodings part.
      const start = sharedLength(prompt, whole);
      // Many templates put a line break after the end token, where the model has already stopped.
      const end = whole.at(-1) === (await sampler.encode("\n")).at(-1) ? -1 : undefined;
      return { prompt: whole.slice(0, start), response: whole.slice(start, end) };
    }),
  );
}

function sharedLength(a: Tokens, b: Tokens): number {
  const parting = a.findIndex((token, index) => token !== b[index]);
  return parting < 0 ? a.length : parting;
}
