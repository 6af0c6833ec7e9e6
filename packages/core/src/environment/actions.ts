/** The first line after the last `Action:`, or else the last line, without the marks that models put round it. */
export function parseAction(reply: string): string {
  const [, ...labelled] = reply.split(/\baction\**:\**/i);
  const lines = (labelled.at(-1) ?? reply).split("\n").filter((line) => line.trim() && !line.startsWith("```"));
  const line = (labelled.length > 0 ? lines[0] : lines.at(-1))?.trim() ?? "";
  return line.match(/^(\*\*|[`"'])(.+)\1\.?$/)?.[2]?.trim() ?? line;
}

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** By whole words, so that "shelf 1" is not found in "shelf 12". */
const contains = (whole: string[], part: string[]) => ` ${whole.join(" ")} `.includes(` ${part.join(" ")} `);

/** |A ∩ B| / |A ∪ B| */
function jaccard(a: string[], b: string[]): number {
  const union = new Set([...a, ...b]).size;
  return (new Set(a).size + new Set(b).size - union) / union;
}

/**
 * The allowed action that `action` stands for: an equal one, else one that contains it or lies in it, else one that
 * shares over half their words. Among several, the most shared words win. With none, it is unchanged.
 */
export function snapAction(action: string, allowed: readonly string[]): string {
  if (allowed.includes(action)) return action;
  const equal = allowed.find((candidate) => candidate.toLowerCase() === action.toLowerCase());
  if (equal !== undefined) return equal;

  const said = wordsOf(action);
  const ranked = allowed
    .map((text) => ({ text, words: wordsOf(text) }))
    .map((candidate) => ({ ...candidate, overlap: jaccard(said, candidate.words) }))
    .filter(({ overlap }) => overlap > 0)
    .sort((a, b) => b.overlap - a.overlap);
  const nested = ranked.find(({ words }) => contains(said, words) || contains(words, said));
  return (nested ?? ranked.find(({ overlap }) => overlap > 0.5))?.text ?? action;
}
