import { AglError, type Environment, type Episode, parseOptions } from "@agl/types";
import { z } from "zod";
import { Jvm } from "./jvm.js";
import { type Options, optionsSchema, type ScienceworldOptions, type ScienceworldTask, taskSchema } from "./options.js";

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

/** The longest real action has about 150. */
const MAX_ACTION_CHARS = 1000;

/** Plays the task that `jvm` has loaded, by the rules of ScienceWorld's Python wrapper. */
async function startEpisode(jvm: Jvm, options: Options, giveBack: () => void): Promise<Episode> {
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

/** Lends out at most `jvms` JVMs, which start when they are first needed. One that has died is replaced. */
class Pool {
  private readonly running = new Set<Jvm>();
  private readonly idle: Jvm[] = [];
  private readonly queue: (() => void)[] = [];
  private lent = 0;

  constructor(private readonly options: Options) {}

  /** Waits its turn for a JVM. `giveBack` may be called more than once. */
  async borrow(signal?: AbortSignal): Promise<{ jvm: Jvm; giveBack(): void }> {
    signal?.throwIfAborted();
    if (this.lent < this.options.jvms) this.lent++;
    else await this.turn(signal);

    const jvm = await this.take().catch((error) => {
      this.passOn();
      throw error;
    });
    let held = true;
    const giveBack = () => {
      if (!held) return;
      held = false;
      this.idle.push(jvm);
      this.passOn();
    };
    return { jvm, giveBack };
  }

  async close(): Promise<void> {
    const jvms = [...this.running];
    for (const jvm of jvms) jvm.end(new AglError("AGL_CANCELLED", "ScienceWorld was closed during the episode."));
    await Promise.all(jvms.map(({ exited }) => exited));
  }

  private async take(): Promise<Jvm> {
    for (let jvm = this.idle.pop(); jvm; jvm = this.idle.pop()) if (jvm.alive) return jvm;
    const jvm = await Jvm.start(this.options);
    this.running.add(jvm);
    jvm.exited.then(() => this.running.delete(jvm));
    return jvm;
  }

  private turn(signal?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = () => {
        this.queue.splice(this.queue.indexOf(enter), 1);
        reject(signal?.reason);
      };
      const enter = () => {
        signal?.removeEventListener("abort", leave);
        resolve();
      };
      this.queue.push(enter);
      signal?.addEventListener("abort", leave, { once: true });
    });
  }

  private passOn(): void {
    const next = this.queue.shift();
    if (next) next();
    else this.lent--;
  }
}
