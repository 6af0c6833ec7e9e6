import { AglError, type Logger, type Metrics } from "@agl/types";
import type { Account } from "./account.js";

const PATIENCE = 3;
/** In nats per token. Rounding gives about 1e-5, a 16-bit sampler about 1e-2, and an 8-bit one up to 0.07. */
const WIDE_SAMPLER_GAP = 0.1;

/** Watches each step's metrics for the ways that a run fails to learn in silence, and says so in plain words. */
export function createAdviser(log: Logger, onPolicy: boolean): (metrics: Metrics, account: Account) => void {
  let [emptySteps, tiedSteps] = [0, 0];
  const said = new Set<string>();
  const warnOnce = (message: string) => {
    if (!said.has(message)) log.warn(message);
    said.add(message);
  };

  return (metrics, account) => {
    const empty = metrics["train/rows"] === 0;
    emptySteps = empty ? emptySteps + 1 : 0;
    // When rewards are missing, the rest may tie only because they are the ones that went well.
    const isTied = !empty && metrics["calls/trained"] === 0 && !metrics["calls/dropped/missingReward"];
    tiedSteps = isTied ? tiedSteps + 1 : 0;
    const dropped = `Calls dropped, by cause: ${account.causes}.`;
    if (emptySteps >= PATIENCE) {
      const remedy = "Run `agl dev` to see what the agent sends and returns.";
      throw new AglError("AGL_NO_SIGNAL", `${PATIENCE} steps in a row had nothing to train on. ${dropped} ${remedy}`);
    }
    if (empty) log.warn(`This step had nothing to train on. ${dropped}`);
    if (tiedSteps >= PATIENCE) {
      warnOnce(
        `For ${PATIENCE} steps, all rollouts of each task have scored the same, which teaches nothing. If the reward is ` +
          "high, the tasks are mastered. If it is low, add easier tasks, an example in the prompt or partial credit.",
      );
    }
    if (metrics["train/skippedUpdates"]) {
      warnOnce(
        "An update was skipped because its gradient was not finite. Check the rewards, or lower `learningRate`.",
      );
    }
    if (onPolicy && (metrics["train/samplerGap"] ?? 0) > WIDE_SAMPLER_GAP) {
      warnOnce(
        "The sampler and the learner disagree on log-probs (`train/samplerGap`): they may hold different weights.",
      );
    }
  };
}
