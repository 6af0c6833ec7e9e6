/** The marks around the reasoning with which a reply may begin, and whether its prompt has already opened that. */
export type Reasoning = "none" | { open: string; close: string; isOpened: boolean };

export const THINK = "<think>";
export const END_THINK = "</think>";
/** What templates put between a thought and its answer. */
export const THOUGHT_CLOSING = `\n${END_THINK}\n\n`;

/** A reply's reasoning, and the answer with which its text ends. The answer is empty until the reasoning is closed. */
export function splitThought(text: string, reasoning: Reasoning): { thought?: string; answer: string } {
  if (reasoning === "none") return { answer: text };
  const { open, close, isOpened } = reasoning;
  const opens = text.trimStart().startsWith(open);
  if (!opens && !isOpened) return { answer: text };
  const [thought = "", ...after] = (opens ? text.trimStart().slice(open.length) : text).split(close);
  return { thought: thought.trim(), answer: after.join(close).replace(/^\n+/, "") };
}

export const isOpened = (reasoning: Reasoning) => reasoning !== "none" && reasoning.isOpened;
