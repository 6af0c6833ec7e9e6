import { AglError, type Episode } from "@agl/types";
import type { Jvm } from "./jvm.js";
import type { Options } from "./options.js";

/** The longest real action has about 150. */
const MAX_ACTION_CHARS = 1000;

/** Plays the task that `jvm` has loaded, by the rules of ScienceWorld's Python wrapper. */
export async function startEpisode(jvm: Jvm, options: Options, giveBack: () => void): Promise<Episode> {
  let lastScore = 0;
  let closed = false;

  async function step(action: string) {
    if (closed) throw new AglError("AGL_CONFLICT", "This ScienceWorld episode is closed. Open another.");
    const [text, fraction, completed, moves] = await Promise.all([
      jvm.call<string>("step", action.slice(0, MAX_ACTION_CHARS)),
      jvm.call<number>("getScore"),
      jvm.call<boolean>("getCompleted"),
      jvm.call<number>("getNumMoves"),
    ]);
    const actions = options.validActions ? await jvm.list("getValidActionObjectCombinations") : undefined;
    const score = roundHalfToEven(100 * fraction);
    const reward = score - lastScore;
    lastScore = score;
    const ended = completed || score < 0;
    const truncated = !ended && moves > options.stepLimit;
    return { observation: { text, actions, info: { score, moves } }, reward, done: ended || truncated, truncated };
  }

  const { observation } = await step("look around");
  const task = await jvm.call<string>("getTaskDescription");
  return {
    first: { ...observation, text: `${task}\n\n${observation.text}` },
    step,
    async close() {
      closed = true;
      giveBack();
    },
  };
}

/** As Python's `round` does: a score of 0.125 is 12. */
function roundHalfToEven(value: number): number {
  return Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}
