/** Whether a reply begins with a `<think>` block, and whether its prompt has already opened that. */
export type Reasoning = "none" | "optional" | "opened";

export const THINK = "<think>";
export const END_THINK = "</think>";
/** What templates put between a thought and its answer. */
export const THOUGHT_CLOSING = `\n${END_THINK}\n\n`;

/** A reply's reasoning, and the answer with which its text ends. The answer is empty until the reasoning is closed. */
export function splitThought(text: string, reasoning: Reasoning): { thought?: string; answer: string } {
  const opening = /^\s*<think>/.exec(text)?.[0] ?? "";
  if (reasoning === "none" || (reasoning === "optional" && !opening)) return { answer: text };
  const [thought = "", ...after] = text.slice(opening.length).split(END_THINK);
  return { thought: thought.trim(), answer: after.join(END_THINK).replace(/^\n+/, "") };
}
