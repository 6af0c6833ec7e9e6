// Remedies for groups that tie: draw the tasks that tie least, sample a task again, or show the model a solution.
import { hash } from "node:crypto";
import { turnsOf } from "@agl/adapter-triplet";
import { AglError, type AlgorithmContext, type Chat, type RolloutResult } from "@agl/types";
import { demonstratedReplies, mean, replyRow } from "@agl/utils";
import type { GrpoConfig } from "./config.js";
import type { FinishedGroup, MergedRow, RolloutRows } from "./rows.js";

type Passing = Pick<AlgorithmContext, "passReward">;

/** 1 for each rollout that passed, and 0 for each that failed. One with no reward did neither. */
export function passesOf(results: readonly RolloutResult[], { passReward }: Passing): number[] {
  return results.flatMap(({ reward }) => (reward === null ? [] : Number(reward >= passReward)));
}

/** A task whose last group passed outside this range is drawn a fifth as often. */
const [HARD, EASY, RARELY] = [0.25, 0.75, 0.2];

/** Choice of tasks by difficulty. It passes over some of what `draw` gives, so a pass repeats no task. */
export async function byDifficulty(ctx: AlgorithmContext, draw: (count: number) => unknown[]) {
  const state = { offers: 0, passRates: {} as Record<string, number> };
  await ctx.persist("grpo.difficulty", { save: () => state, load: (saved) => void Object.assign(state, saved) });
  const keyOf = (task: unknown) => hash("sha256", JSON.stringify(task)).slice(0, 16);

  function accepts(task: unknown): boolean {
    const rate = state.passRates[keyOf(task)];
    return rate === undefined || (rate >= HARD && rate <= EASY) || ctx.random("difficulty", state.offers++)() < RARELY;
  }
  return {
    draw(count: number): unknown[] {
      const tasks: unknown[] = [];
      while (tasks.length < count) tasks.push(...draw(count - tasks.length).filter(accepts));
      return tasks;
    },
    observe(groups: FinishedGroup[]): void {
      for (const { task, results } of groups) {
        const passes = passesOf(results, ctx);
        if (passes.length > 0) state.passRates[keyOf(task)] = mean(passes);
      }
    },
  };
}

/** Adaptive sampling (Reinforce-Ada): a task is sampled again while it lacks the passes or the failures to keep. */
export function needsRound(results: RolloutResult[], ctx: Passing, { adaptiveKeep }: GrpoConfig): boolean {
  const passes = passesOf(results, ctx);
  const isShortOf = (outcome: number) => passes.filter((own) => own === outcome).length < adaptiveKeep / 2;
  return passes.length > 0 && (isShortOf(0) || isShortOf(1));
}

/** Keeps `adaptiveKeep` rollouts of each group, as near to half passes as it can. Their baseline is still that of all. */
export function keepBalanced(
  rollouts: RolloutRows[],
  groups: FinishedGroup[],
  ctx: Passing,
  { adaptiveKeep }: GrpoConfig,
): RolloutRows[] {
  return groups.flatMap(({ results }) => {
    const own = rollouts.filter(({ result }) => result && results.includes(result));
    const passed = own.filter(({ result }) => result && passesOf([result], ctx)[0]);
    const failed = own.filter((rollout) => !passed.includes(rollout));
    const passes = passed.slice(0, Math.max(adaptiveKeep / 2, adaptiveKeep - failed.length));
    return [...passes, ...failed.slice(0, adaptiveKeep - passes.length)];
  });
}

/**
 * A solution for each group in which no rollout passed. Its tokens have an advantage of 1 and, at a step's first
 * update, a ratio of 1, which makes their gradient that of supervised fine-tuning.
 */
export async function demonstrations(
  groups: FinishedGroup[],
  ctx: AlgorithmContext,
  config: GrpoConfig,
): Promise<RolloutRows[]> {
  const { demonstration, temperature, maxRowTokens = ctx.policy.info.contextLength } = config;
  const rollouts: RolloutRows[] = [];
  for (const group of groups) {
    if (!demonstration || Math.max(...passesOf(group.results, ctx)) !== 0) continue;
    const given = await demonstration(group.task);
    const chats = demonstratedReplies(typeof given === "string" ? asFirstReply(given, group, ctx) : given);
    const encoded = chats.flatMap(({ chat, replies }) => replies.map((index) => replyRow(chat, index, ctx.policy)));
    const rows: MergedRow[] = [];
    for (const { prompt, response } of await Promise.all(encoded)) {
      const ones = () => response.map(() => 1);
      const row = { prompt, response: [...response], mask: ones(), advantages: ones(), temperature };
      if (prompt.length + response.length <= maxRowTokens) rows.push({ ...row, samplerLogprobs: null, turns: [] });
      else ctx.log.warn(`A reply of a demonstration is left out, as it needs a row of over ${maxRowTokens} tokens.`);
    }
    if (rows.length > 0) rollouts.push({ rows });
  }
  return rollouts;
}

function asFirstReply(content: string, { results }: FinishedGroup, { adapter }: AlgorithmContext): Chat[] {
  const [first] = results.flatMap((result) => turnsOf(result, adapter));
  if (!first) return [];
  const { request } = first.call;
  if (request) {
    // Replies that the agent's prompt holds, as in a worked example, are only context.
    const context = request.messages.map((message) => ({ ...message, weight: 0 }));
    return [{ ...request, messages: [...context, { role: "assistant", content }] }];
  }
  const problem = "`demonstration` gave a reply, and the agent called the model with plain text or token ids.";
  throw new AglError("AGL_UNSUPPORTED", `${problem} Use the chat API, or give whole chats.`);
}
