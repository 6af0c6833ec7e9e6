// Faults in what the agent does. Each wastes rollouts, and several can hold at once.
import type { MetricsLine } from "@agl/runs";
import { mean, sum } from "@agl/utils";
import { counted, decimal, percent } from "../display/format.js";
import { type Digest, type Evidence, share, total } from "./evidence.js";

const THROWING_SHARE = 0.05;
/** From here on, cut replies, broken tool calls or dropped rows are more than a nuisance. */
const WASTED_SHARE = 0.2;

const DROP_REMEDIES: Record<string, string> = {
  promptTooLong: "Raise `maxPromptTokens`, or shorten the prompt.",
  rowTooLong: "Raise `maxRowTokens`, or shorten the conversation.",
  truncated: "Raise the agent's token limit, or turn `maskTruncated` off.",
  empty: "The model sampled nothing: check the agent's token limit.",
  missingReward: "Have the agent and each reward function score every rollout, even if low.",
  stale: "Raise `maxStaleness`, or collect less ahead.",
};

/** Errors that differ only in their numbers and ids are one error. */
export const kindOfError = (message: string) => message.replace(/\b(?=[a-f]*\d)[\da-f]{4,}\b|\d+/g, "");

export function agentThrows({ steps, groups }: Evidence): string | null {
  const failed = share(steps, "train/failed", "train/rollouts");
  if (!(failed >= THROWING_SHARE)) return null;
  const messages = groups.flat().flatMap(({ error }) => error ?? []);
  const kinds = new Map<string, { message: string; count: number }>();
  for (const message of messages) {
    const kind = kindOfError(message);
    kinds.set(kind, { message, count: (kinds.get(kind)?.count ?? 0) + 1 });
  }
  const commonest = [...kinds.values()].sort((a, b) => b.count - a.count).slice(0, 3);
  return [
    `The agent failed in ${percent(failed)} of training rollouts, and a failure teaches nothing.`,
    share(steps, "train/overflowed", "train/failed") > 0.5
      ? "Most outgrew the context: raise the policy's `contextLength`, or give them a low `overflowReward`."
      : "If the model's reply causes it, catch the error and return a low reward.",
    commonest.length > 0 ? "The commonest errors of late:" : "",
    ...commonest.map(({ message, count }) => `\n${count} × ${message.slice(0, 300)}`),
  ]
    .join(" ")
    .replaceAll(" \n", "\n")
    .trim();
}

/** Gaps that training has too are the fault above, and need no second finding. */
export function validationMissing({ steps, validated }: Evidence): string | null {
  const gaps = (line: MetricsLine) => share([line], "val/missing", "val/rollouts");
  const [worst] = validated.toSorted((a, b) => gaps(b) - gaps(a));
  if (!worst || gaps(worst) < WASTED_SHARE || share(steps, "train/failed", "train/rollouts") >= THROWING_SHARE)
    return null;
  return (
    `At step ${worst.step}, ${worst["val/missing"]} of ${worst["val/rollouts"]} validation rollouts got no reward, so they ` +
    `show neither a gain nor a loss. \`agl inspect --step ${worst.step} --split val --jsonl\` gives each one's cause.`
  );
}

export function rowsDropped({ steps }: Evidence): string | null {
  const drops = Object.entries(DROP_REMEDIES)
    .map(([cause, remedy]) => ({ cause, remedy, calls: total(steps, `calls/dropped/${cause}`) }))
    .filter(({ calls }) => calls > 0)
    .sort((a, b) => b.calls - a.calls);
  const dropped = sum(drops.map(({ calls }) => calls)) / total(steps, "calls/captured");
  if (!(dropped >= WASTED_SHARE)) return null;
  const causes = drops.map(({ cause, calls }) => `${cause} (${calls})`).join(", ");
  return `${percent(dropped)} of the model's calls were dropped before training: ${causes}. ${drops[0]?.remedy}`;
}

/** A limit may be meant to cut replies, as when one token is the answer. So it is a fault only where it costs reward. */
export function repliesCut({ groups, steps }: Evidence): string | null {
  const scored = groups.flat().filter(({ reward }) => reward !== null);
  const [cut, whole] = [scored.filter(({ isCut }) => isCut), scored.filter(({ isCut }) => !isCut)];
  if (!(cut.length / scored.length >= WASTED_SHARE)) return null;
  const rewardOf = (results: Digest[]) => mean(results.map(({ reward }) => reward ?? 0));
  const spread = mean(steps.map((line) => line["train/rewardStd"] ?? 0));
  const earnsNothing = cut.every(({ reward }) => (reward ?? 0) <= 0) && !(rewardOf(whole) < rewardOf(cut));
  const earnsLess = whole.length >= 8 && rewardOf(whole) - rewardOf(cut) > spread;
  if (!earnsNothing && !earnsLess) return null;
  const others = whole.length > 0 ? `, against ${decimal(rewardOf(whole))} for the rest` : "";
  return (
    `${percent(cut.length / scored.length)} of late rollouts had a reply cut off at the token limit. ` +
    `Their reward is ${decimal(rewardOf(cut))}${others}. Raise the agent's \`max_tokens\`, or ask for a shorter answer.`
  );
}

export function toolCallsBroken({ groups }: Evidence, learned: boolean): string | null {
  const digests = groups.flat();
  const count = (kind: keyof Digest["tools"]) => sum(digests.map(({ tools }) => tools[kind]));
  const [offered, parsed, broken] = [count("offered"), count("parsed"), count("broken")];
  const remedy = "Check the policy's `toolFormat`, show an example in the prompt, or teach the format with sft().";
  if (broken / (broken + parsed) >= WASTED_SHARE && broken / offered >= THROWING_SHARE) {
    const example = digests.find(({ brokenCall }) => brokenCall)?.brokenCall;
    return `${broken} of ${broken + parsed} late tool calls did not parse, such as ${example}. ${remedy}`;
  }
  if (learned || parsed > 0 || offered === 0) return null;
  return `The model was offered tools in ${counted(offered, "late call")}, and no reply parsed as a tool call. ${remedy}`;
}
