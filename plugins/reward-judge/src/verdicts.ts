import { z } from "zod";

export interface Verdict {
  value: number;
  reason: string;
}

/** Models sometimes quote their numbers. */
const numeric = z.union([z.number(), z.string().regex(z.regexes.number).transform(Number)]);
const replySchema = z.object({ scores: z.array(z.object({ id: numeric, score: numeric, reason: z.string() })) });

/** One verdict for each of the ids 1 to `count`, or else what is wrong. Nothing is padded, clamped or guessed. */
export function readVerdicts(
  reply: string,
  count: number,
): { verdicts: Verdict[]; fault?: never } | { verdicts?: never; fault: string } {
  const scores = replySchema.safeParse(jsonIn(reply)).data?.scores;
  if (!scores) return { fault: "it is not a JSON object whose `scores` each have an `id`, a `reason` and a `score`" };

  const verdicts: Verdict[] = [];
  for (let id = 1; id <= count; id++) {
    const entry = scores.find((score) => score.id === id);
    if (!entry) return { fault: `it has no score for the id ${id}` };
    if (entry.score < 0 || entry.score > 1) return { fault: `the score ${entry.score} is not between 0 and 1` };
    verdicts.push({ value: entry.score, reason: entry.reason });
  }
  return scores.length === count ? { verdicts } : { fault: `it has ${scores.length} scores for ${count} attempt(s)` };
}

/** The object in a reply, which may come after the model's thinking and inside a sentence or a code fence. */
function jsonIn(reply: string): unknown {
  const answer = reply.replace(/^\s*<think>.*?(<\/think>|$)/s, "");
  try {
    return JSON.parse(answer.slice(answer.indexOf("{"), answer.lastIndexOf("}") + 1));
  } catch {
    return undefined;
  }
}
