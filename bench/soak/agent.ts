import { fileURLToPath } from "node:url";
import { commandAgent, defineAgent } from "@agl/core";
import type { Agent, AgentContext } from "@agl/types";
import OpenAI from "openai";

export interface Sum {
  a: number;
  b: number;
}

function ask({ llm }: AgentContext, content: string, signal?: AbortSignal) {
  const messages = [
    { role: "user" as const, content: "What is 14 plus 5?" },
    { role: "assistant" as const, content: "calc(14 + 5)" },
    { role: "user" as const, content },
  ];
  const client = new OpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey });
  return client.chat.completions.create({ model: llm.model, messages, max_tokens: 16 }, { signal });
}

const never = () => new Promise<never>(() => {});
const raise = (error: unknown) => {
  throw error;
};
const program = (mode: string) =>
  commandAgent([process.execPath, fileURLToPath(new URL("stubborn.mjs", import.meta.url)), mode], {
    cwd: process.cwd(),
  });

/** Each strikes one rollout in `odds`. Hangs are rare, since each stalls its step until the timeout. */
export const FAULTS: Record<string, { odds: number; play(...given: Parameters<Agent<Sum>>): unknown }> = {
  throws: { odds: 40, play: () => raise(new Error("The tool is down.")) },
  "throws what is no error": { odds: 100, play: () => raise(Object.create(null)) },
  "throws from a timer": {
    odds: 100,
    play() {
      setTimeout(raise, 1, new Error("A callback broke."));
      return never();
    },
  },
  hangs: { odds: 600, play: never },
  "hangs, and throws when stopped": {
    odds: 600,
    play(_, { signal }) {
      signal.addEventListener("abort", () => raise(new Error("The clean-up broke.")));
      return never();
    },
  },
  "hangs in a program that ignores SIGTERM": { odds: 600, play: program("hang") },
  "prints nonsense and leaves a child": { odds: 200, play: program("babble") },
  "returns text": { odds: 60, play: () => "yes".repeat(100_000) },
  "returns NaN": { odds: 60, play: () => Number.NaN },
  "returns a cycle": {
    odds: 100,
    play() {
      const output: unknown[] = [];
      output.push(output);
      return { reward: 1, output };
    },
  },
  "returns nothing": { odds: 60, play() {} },
  "outgrows the context": { odds: 100, play: (_, ctx) => ask(ctx, "more ".repeat(40_000)) },
  "hangs up on the model": { odds: 100, play: (_, ctx) => ask(ctx, "Wait.", AbortSignal.timeout(20)) },
  "leaves a call running": { odds: 100, play: (_, ctx) => void ask(ctx, "Wait.").catch(() => {}) },
};

/** The faults share out [0, 1) between them, and most of it is left to none. */
function faultAt(draw: number) {
  let edge = 0;
  return Object.entries(FAULTS).find(([, { odds }]) => {
    edge += 1 / odds;
    return draw < edge;
  });
}

export const agent = defineAgent<Sum>(async (task, ctx) => {
  const { seed } = ctx.rollout;
  const reply = await ask(ctx, `What is ${task.a} plus ${task.b}?`, ctx.signal);
  const [name, fault] = faultAt(seed / 2 ** 31) ?? [];
  if (fault) {
    console.log(`Fault: ${name}`);
    return fault.play(task, ctx) as number;
  }
  // The noise keeps groups from tying, so that every step has an update.
  return Number(reply.choices[0]?.message.content === `calc(${task.a} + ${task.b})`) + (seed % 100) / 1000;
});
