import { AglError, type AlgorithmContext, type Metrics, type RolloutResult } from "@agl/types";
import { sum } from "@agl/utils";
import type { Account } from "./account.js";
import { groupAdvantages, isTied } from "./advantages.js";
import type { Credit, GrpoConfig } from "./config.js";
import { buildRows, type MergedRow, type TrainingRow } from "./rows.js";

export interface FinishedGroup {
  task: unknown;
  results: RolloutResult[];
}

export interface Batch {
  /** The rows of each rollout that has any. */
  rollouts: MergedRow[][];
  metrics: Metrics;
}

/** Whether a row can move the weights. One that cannot still counts in the averages, but costs no compute. */
export function hasGradient({ advantages }: TrainingRow, { loss, klCoef, entropyCoef }: GrpoConfig): boolean {
  return typeof loss === "function" || klCoef > 0 || entropyCoef > 0 || advantages.some((value) => value !== 0);
}

/** The reward that a rollout is compared by. DAPO's penalty rises from 0 to its factor across the buffer. */
export function rewardOf({ reward, calls }: RolloutResult, config: GrpoConfig): number | null {
  const { missingReward, overlongBuffer, overlongFactor, maxTokens = Infinity } = config;
  if (reward === null) return missingReward === "exclude" ? null : missingReward;
  if (!overlongBuffer) return reward;
  const longest = Math.max(0, ...calls.map(({ sample }) => sample?.tokens.length ?? 0));
  return reward - (overlongFactor * Math.max(0, longest - (maxTokens - overlongBuffer))) / overlongBuffer;
}

/** Rewards → advantages → rows. A dropped row never changes a baseline, and every call is entered in `account`. */
export async function prepareBatch(
  groups: FinishedGroup[],
  { adapter, policy }: Pick<AlgorithmContext, "adapter" | "policy">,
  config: GrpoConfig,
  account: Account,
): Promise<Batch> {
  const { maxPromptTokens = policy.info.contextLength, maxRowTokens = policy.info.contextLength } = config;
  const limits = { ...config, maxPromptTokens, maxRowTokens };
  const custom = typeof config.advantage === "function" ? checkCredits(await config.advantage(groups), groups) : null;
  const rollouts: MergedRow[][] = [];
  let breaks = 0;

  for (const [g, { results }] of groups.entries()) {
    const members = results.map((result) => ({ result, ...buildRows(adapter.adapt(result.spans), limits) }));
    const credits = custom?.[g] ?? builtInCredits(members, config);
    for (const [r, member] of members.entries()) {
      const credit = credits[r] ?? null;
      if (credit === null) {
        account.drop("missingReward", member.result.calls.length);
        continue;
      }
      assignCredit(member, credit);
      enter(member, account, config);
      breaks += member.breaks;
      if (member.rows.length > 0) rollouts.push(member.rows);
    }
  }
  return { rollouts, metrics: describe(groups, rollouts, breaks, config) };
}

type Member = ReturnType<typeof buildRows> & { result: RolloutResult };

function builtInCredits(members: Member[], config: GrpoConfig): Credit[] {
  const options = { ...config, advantage: config.advantage === "rloo" ? "rloo" : "grpo" } as const;
  const rewards = members.map(({ result }) => rewardOf(result, config));
  if (config.advantageLevel === "rollout") return groupAdvantages(rewards, options);
  // Each row is a member of the group, so a rollout with many rows pulls the baseline toward its own reward.
  const owners = members.flatMap(({ rows }, index) => rows.map(() => index));
  const rowRewards = owners.map((owner) => rewards[owner] ?? null);
  const advantages = groupAdvantages(rowRewards, options);
  return rewards.map((reward, index) => (reward === null ? null : (advantages[owners.indexOf(index)] ?? 0)));
}

function assignCredit({ rows, result }: Member, credit: NonNullable<Credit>): void {
  for (const { turns, advantages } of rows) {
    for (const { call, start, end } of turns) {
      const own = typeof credit === "number" ? credit : credit[result.calls.findIndex(({ id }) => id === call?.id)];
      advantages.fill(own ?? 0, start, end);
    }
  }
}

function enter({ rows, dropped, result }: Member, account: Account, config: GrpoConfig): void {
  const answered = result.calls.filter(({ outcome }) => outcome === "ok").length;
  const selected = dropped.length + sum(rows.map(({ turns }) => turns.length));
  account.drop("failed", result.calls.length - answered);
  account.drop("unselected", answered - selected);
  for (const cause of dropped) account.drop(cause, 1);
  for (const row of rows) {
    if (hasGradient(row, config)) account.train(row.turns.length);
    else account.drop("noAdvantage", row.turns.length);
  }
}

function checkCredits(credits: Credit[][], groups: FinishedGroup[]): Credit[][] {
  for (const [g, { results }] of groups.entries()) {
    for (const [r, { calls }] of results.entries()) {
      const credit = credits?.[g]?.[r];
      const perCall = Array.isArray(credit) && credit.length === calls.length && credit.every(Number.isFinite);
      if (credit === null || Number.isFinite(credit) || perCall) continue;
      const problem = `The \`advantage\` function gave ${credit} for rollout ${r} of group ${g}.`;
      const remedy = `Give a finite number, an array with one for each of its ${calls.length} call(s), or null.`;
      throw new AglError("AGL_INVALID_OPTION", `${problem} ${remedy}`);
    }
  }
  return credits;
}

function describe(groups: FinishedGroup[], rollouts: MergedRow[][], breaks: number, config: GrpoConfig): Metrics {
  const rows = rollouts.flat();
  const turns = rows.flatMap((row) => row.turns);
  const tokens = sum(rows.map(({ mask }) => sum(mask)));
  const rewards = groups.map(({ results }) => results.map((result) => rewardOf(result, config)));
  const laterTurns = turns.length - rollouts.length;
  return {
    "train/groups": groups.length,
    "train/tiedGroups": rewards.filter(isTied).length,
    "train/rows": rows.length,
    "train/tokens": tokens,
    "train/truncated": turns.filter(({ call }) => call?.sample?.finish === "length").length,
    "train/mergeBreaks": breaks,
    ...(laterTurns > 0 && { "train/mergeRate": (turns.length - rows.length) / laterTurns }),
    // The mean surprise of the sampled tokens estimates the entropy without a pass over the vocabulary.
    ...(tokens > 0 && { "train/entropy": -sum(rows.map((row) => sum(row.samplerLogprobs ?? []))) / tokens }),
  };
}
