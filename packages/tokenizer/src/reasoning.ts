export interface ThoughtMarks {
  open: string;
  close: string;
}

/** The marks around the reasoning with which a reply may begin, and whether its prompt has already opened that. */
export type Reasoning = "none" | (ThoughtMarks & { isOpened: boolean });

export const THINK: ThoughtMarks = { open: "<think>", close: "</think>" };

/** Marks that a template may know without writing them in a finished turn. The second are Gemma 4's. */
export const KNOWN_MARKS: ThoughtMarks[] = [THINK, { open: "<|channel>thought", close: "<channel|>" }];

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
