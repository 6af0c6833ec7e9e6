import { AglError, type Environment, parseOptions } from "@agl/types";
import { z } from "zod";
import { startEpisode } from "./episode.js";
import type { Jvm } from "./jvm.js";
import { optionsSchema, type ScienceworldOptions, type ScienceworldTask, taskSchema } from "./options.js";
import { Pool } from "./pool.js";

const SPLITS = { train: "getVariationsTrain", dev: "getVariationsDev", test: "getVariationsTest" };
const splitSchema = z.object({ split: z.enum(["train", "dev", "test"]) });

export interface Scienceworld extends Environment<ScienceworldTask> {
  /** The names of the 30 tasks, in the simulator's order. */
  names(): Promise<string[]>;
  /** The variations of a task that belong to a split. */
  tasks(name: string, split: keyof typeof SPLITS): Promise<ScienceworldTask[]>;
  /** The simulator's gold path. */
  walkthrough(task: ScienceworldTask): Promise<string[]>;
  /** Ends the JVMs now. They end with this process in any case, and never keep it running. */
  close(): Promise<void>;
}

/** The ScienceWorld simulator. Actions are free text, and a step's reward is the change in a score of up to 100. */
export function scienceworld(given: ScienceworldOptions = {}): Scienceworld {
  const options = parseOptions("scienceworld()", optionsSchema, given);
  const pool = new Pool(options);

  async function load(jvm: Jvm, task: ScienceworldTask, { goldPath = false } = {}): Promise<void> {
    const { name, variation } = parseOptions("A ScienceWorld task", taskSchema, task);
    const names = await jvm.list("getTaskNames");
    if (!names.includes(name)) throw invalid(`There is no task "${name}". The tasks are ${names.join(", ")}.`);
    const count = await jvm.call<number>("getTaskMaxVariations", name);
    if (variation >= count) throw invalid(`${name} has the variations 0 to ${count - 1}, and not ${variation}.`);
    if (/power-component|conductivity/.test(name) && options.simplifications.includes("noElectricalAction")) {
      throw invalid(`${name} needs electrical actions. Take noElectricalAction out of \`simplifications\`.`);
    }
    await jvm.call("load", name, variation, options.simplifications.join(), goldPath);
  }

  async function withJvm<T>(work: (jvm: Jvm) => Promise<T>): Promise<T> {
    const { jvm, giveBack } = await pool.borrow();
    return work(jvm).finally(giveBack);
  }

  return {
    async open(task, { signal } = {}) {
      const { jvm, giveBack } = await pool.borrow(signal);
      try {
        signal?.throwIfAborted();
        await load(jvm, task);
        return await startEpisode(jvm, options, giveBack);
      } catch (error) {
        giveBack();
        throw error;
      }
    },

    names: () => withJvm((jvm) => jvm.list("getTaskNames")),

    tasks: (name, split) =>
      withJvm(async (jvm) => {
        parseOptions("tasks()", splitSchema, { split });
        await load(jvm, { name, variation: 0 });
        return (await jvm.list(SPLITS[split])).map((variation) => ({ name, variation: Number(variation) }));
      }),

    walkthrough: (task) =>
      withJvm(async (jvm) => {
        await load(jvm, task, { goldPath: true });
        return jvm.list("getGoldActionSequence");
      }),

    close: () => pool.close(),
  };
}

const invalid = (problem: string) => new AglError("AGL_INVALID_INPUT", `ScienceWorld: ${problem}`);
