import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { outageIn } from "@agl/runs";
import { overflowed } from "@agl/runs/internal";
import { AglError, type Resources, type RolloutResult } from "@agl/types";
import { deriveSeed } from "@agl/utils";
import type { Settings } from "../config.js";
import type { Phase } from "./phases.js";
import type { Services } from "./services.js";

const TASKS = 12;
const FIRST_ALONE_MS = 5000;
/** Enough to name the cause. */
const MAX_KEPT = 32;

/**
 * Proves that the agent is wired up before any time is spent on it. One task is usually enough;
 * when it fails or is slow, more are tried, so that one bad task does not condemn the agent.
 */
export async function preflight(
  { settings, rollouts, monitor }: Services,
  { train: tasks, sampling, needsReward }: Phase,
  resources: Resources,
): Promise<void> {
  const wiring = new WiringCheck(settings, { trains: true, needsReward });
  const ids: string[] = [];
  const running = new Set<Promise<void>>();
  const start = (index: number) => {
    // Multiples of the golden ratio spread over the file, and fall in step with no pattern in it.
    const task =
      tasks[tasks.length <= TASKS ? index % tasks.length : Math.floor(((index * 0.618034) % 1) * tasks.length)];
    const name = `check${randomUUID().slice(0, 8)}`;
    const slot = { step: 0, name, seed: deriveSeed(settings.seed, "preflight", index) };
    const group = rollouts.launch(task, slot, { resources, sampling });
    const seen: Promise<void> = group.results.then((results) => {
      for (const result of results) wiring.see(result);
      running.delete(seen);
    });
    seen.catch(() => {}); // The race below reports it.
    ids.push(...group.rolloutIds);
    running.add(seen);
  };

  monitor.enter("checking");
  start(0);
  await Promise.race([...running, setTimeout(FIRST_ALONE_MS, undefined, { ref: false })]);
  for (let index = 1; index < TASKS && !wiring.passed; index++) start(index);
  while (running.size > 0 && !wiring.passed) await Promise.race(running);
  wiring.conclude();
  await rollouts.cancelOpen();
  await rollouts.discard(ids);
}

/** Looks at rollouts until one shows that the agent runs, calls the model and gives a reward. */
export class WiringCheck {
  passed = false;
  #count = 0;
  #faulty: RolloutResult[] = [];

  constructor(
    private readonly settings: Settings,
    private readonly purpose: { trains: boolean; needsReward?: boolean },
  ) {}

  readonly see = (result: RolloutResult): void => {
    if (this.passed) return;
    this.#count++;
    this.passed = this.#findProblem([result]) === null;
    this.#faulty = [...this.#faulty, result].slice(-MAX_KEPT);
  };

  /** The likely cause and its remedy, while no rollout has passed. */
  get problem(): string | null {
    return this.passed ? null : this.#findProblem(this.#faulty);
  }

  conclude(): void {
    const { problem } = this;
    if (problem) throw new AglError("AGL_AGENT_NOT_WIRED", problem);
  }

  #findProblem(results: readonly RolloutResult[]): string | null {
    const { policy, llm, adapter, rewards } = this.settings;
    const tried = `${this.#count} rollout(s)`;
    const calls = results.flatMap((result) => result.calls);
    const wiring =
      "Build its client from `ctx.llm`, as in `new OpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey })`, " +
      "and await the call.";
    // Outgrowing the context is the model's doing, and no fault in the wiring.
    const ran = results.filter((result) => result.rollout.status === "succeeded" || overflowed(result));

    if (ran.length === 0) {
      const error = results.at(-1)?.rollout.attempt?.error?.message ?? "No attempt finished.";
      // A request that is refused for its form or its images leaves no call.
      const unseen = `\nAGL recorded no model call. If it made one that AGL did not refuse: ${wiring}`;
      const hint = (policy || llm) && calls.length === 0 ? unseen : "";
      return `The agent failed in all ${tried}. The last error: ${error}${hint}`;
    }
    if ((policy || llm) && !calls.some(({ outcome }) => outcome === "ok")) {
      const refusal = calls.findLast(({ error }) => error)?.error?.message;
      if (refusal) return `Every model call in ${tried} failed. The last error: ${refusal}`;
      return `The agent never called the model endpoint in ${tried}, so there is nothing to measure or train. ${wiring} If it catches errors, print them: a refused request may leave no record.`;
    }
    if (this.purpose.trains && policy && !ran.some(({ spans }) => adapter.adapt(spans).length > 0)) {
      const names = [...new Set(calls.map(({ agent }) => agent ?? "(unnamed)"))].join(", ");
      const remedy = "Name the calls to train with `llm.as(name)`, and check `agentMatch`.";
      return `The adapter selected none of the agent's calls in ${tried}. They were made by: ${names}. ${remedy}`;
    }
    if (ran.some(({ reward }) => reward !== null)) return null;
    if (ran.every(overflowed)) {
      const remedy = "Raise the policy's `contextLength`, shorten the conversation, or set `overflowReward`.";
      // An evaluation can count them as missing, where training would have nothing to learn from.
      return this.purpose.trains ? `The agent outgrew the context in ${tried}. ${remedy}` : null;
    }
    const outages = ran.flatMap((result) => outageIn(result.calls) ?? []);
    if (outages.length === ran.length) return `The model failed to answer in ${tried}: ${outages.at(-1)?.message}`;
    // A reward function may compare siblings, and so have nothing to say of one rollout.
    if (Object.keys(rewards).length > 0 || this.purpose.needsReward === false) return null;
    return `The agent gave no reward in ${tried}. Return a number from it, call \`ctx.reward\`, or set \`rewards\`.`;
  }
}
