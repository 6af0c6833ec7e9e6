import { AglError, parseOptions, type RewardFunction } from "@agl/types";
import { completeChat } from "@agl/utils/hosted";
import pLimit from "p-limit";
import type { z } from "zod";
import { type Config, optionsSchema } from "./options.js";
import { correction, evidenceOf, prompt } from "./prompt.js";
import { readVerdicts, type Verdict } from "./verdicts.js";

export type JudgeOptions = z.input<typeof optionsSchema>;

/**
 * A reward function that has a model score each rollout from 0 to 1 against a rubric, and give its reason.
 * If any verdict cannot be had it rejects, which a Trainer logs as a group with no scores.
 */
export function judge<Task = unknown>(options: JudgeOptions): RewardFunction<Task> {
  const config = parseOptions("judge()", optionsSchema, options);
  const limit = pLimit(config.concurrency);

  return async ({ task, mode, results }) => {
    const evidence = results.map(evidenceOf);
    // Equal rollouts are judged once, so that the judge's noise cannot turn a tie into a gradient.
    const distinct = [...new Set(evidence)].filter((item) => item !== null);
    // Training needs only the ranking within a group. An evaluation's scores must not depend on their neighbours.
    const batches = mode === "train" && distinct.length > 0 ? [distinct] : distinct.map((item) => [item]);
    const verdicts = (await limit.map(batches, (batch) => ask(config, task, batch))).flat();
    return evidence.map((item) => (item === null ? null : (verdicts[distinct.indexOf(item)] ?? null)));
  };
}

async function ask(config: Config, task: unknown, evidence: string[]): Promise<Verdict[]> {
  const { llm, parameters, retries, timeoutSeconds } = config;
  const signal = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
  const messages = prompt(config.rubric, task, evidence);
  for (let tries = 1; ; tries++) {
    const request = { ...parameters, messages, stream: false };
    const { content } = await completeChat(llm, request, { signal, retries }).catch((error) => {
      if (!signal.aborted) throw error;
      throw new AglError("AGL_TIMEOUT", `The judge gave no verdict in ${timeoutSeconds} s. Raise \`timeoutSeconds\`.`);
    });
    const { verdicts, fault } = readVerdicts(content, evidence.length);
    if (verdicts) return verdicts;
    if (tries > retries) {
      const problem = `After ${tries} ${tries === 1 ? "try" : "tries"} the judge's reply was still unusable: ${fault}.`;
      throw new AglError("AGL_UPSTREAM", `${problem} Use a stronger \`model\`, or raise its limit on tokens.`);
    }
    messages.push({ role: "assistant", content }, correction(fault));
  }
}
