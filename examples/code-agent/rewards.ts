import type { CodeAgentOutput } from "@agl/code-exec";
import type { RewardFunction } from "@agl/types";
import type { Task } from "./tasks.js";

/** Scores each rollout alone. One that failed has no output, and stays unscored. */
const each =
  (passes: (output: CodeAgentOutput, task: Task) => boolean): RewardFunction<Task> =>
  ({ task, results }) =>
    results.map(({ output }) => (output === null ? null : Number(passes(output as CodeAgentOutput, task))));

/** Paid once, or the model would learn to run code for ever. */
export const ranCode = each(({ executions }) => executions.length > 0);

/** The last number that the model itself wrote, after any output. */
export const correct = each(({ answer }, task) => {
  const numbers = answer.replace(/(?<=\d),(?=\d{3})/g, "").match(/-?\d+(\.\d+)?/g);
  return Number(numbers?.at(-1)) === task.answer;
});
