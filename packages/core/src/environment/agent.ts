import { type Agent, type AgentContext, AglError, type ChatMessage, type Environment, parseOptions } from "@agl/types";
import { mean, sum } from "@agl/utils";
import { having } from "../shapes.js";
import { type EnvironmentAgentOptions, optionsSchema } from "./options.js";
import { play, type Turn } from "./play.js";

/** One line of a file for `sft()`. A reply with weight 0 is context, and is not imitated. */
type Demonstration = { messages: (ChatMessage & { weight?: 0 })[] };

export interface EnvironmentAgent<Task> extends Agent<Task> {
  /** Plays `replies` in the model's place, and gives chats for `sft()` whose prompts are exactly this agent's. */
  demonstrate(task: Task, replies: readonly string[], options?: { seed?: number }): Promise<Demonstration[]>;
}

/** An agent that plays any `Environment`, with one model call a turn. Its reward is the sum of the steps'. */
export function environmentAgent<Task>(
  environment: Environment<Task>,
  given: EnvironmentAgentOptions = {},
): EnvironmentAgent<Task> {
  parseOptions(
    "environmentAgent()",
    having<Environment<Task>>("open", "an environment, which has an open(task)"),
    environment,
  );
  const options = parseOptions("environmentAgent()", optionsSchema, given);

  const agent: Agent<Task> = async (task, ctx) => {
    const episode = await environment.open(task, { seed: ctx.rollout.seed, signal: ctx.signal });
    const turns: Turn[] = [];
    let total = 0;
    for await (const turn of play(episode, options, (messages) => ask(ctx, messages, options.maxTokens))) {
      turns.push(turn);
      const reward = options.reward({ reward: turn.reward, valid: turn.valid });
      total += reward;
      if (options.stepRewards) await ctx.reward(reward);
    }
    const { text, info = {} } = (turns.at(-1) as Turn).observation;
    await ctx.observe(text);
    return {
      reward: options.stepRewards ? null : total,
      output: { actions: turns.map(({ action }) => action), info },
      metrics: {
        turns: turns.length,
        invalid: mean(turns.map(({ valid }) => Number(!valid))),
        environmentReward: sum(turns.map(({ reward }) => reward)),
      },
    };
  };

  const demonstrate: EnvironmentAgent<Task>["demonstrate"] = async (task, replies, { seed } = {}) => {
    const episode = await environment.open(task, { seed });
    const scripted = { ...options, maxTurns: Math.min(options.maxTurns, replies.length) };
    const chats: Demonstration[] = [];
    for await (const { messages, reply } of play(episode, scripted, (_, turn) => replies[turn] as string)) {
      // A turn whose prompt is the whole of the last chat and one more observation continues that chat.
      const last = chats.at(-1)?.messages ?? [];
      const continues = last.length === messages.length - 1 && last.every(sameTextAs(messages));
      const context = continues ? [...last, ...messages.slice(-1)] : messages.map(unweighted);
      if (continues) chats.pop();
      chats.push({ messages: [...context, { role: "assistant", content: reply }] });
    }
    return chats;
  };

  return Object.assign(agent, { demonstrate });
}

const sameTextAs = (others: ChatMessage[]) => (message: ChatMessage, index: number) =>
  message.content === others[index]?.content;

const unweighted = (message: ChatMessage) =>
  message.role === "assistant" ? { ...message, weight: 0 as const } : message;

interface Completion {
  choices?: { message: { content?: string | null } }[];
  error?: { message: string };
}

async function ask({ llm, signal }: AgentContext, messages: ChatMessage[], maxTokens: number): Promise<string> {
  const response = await fetch(`${llm.baseURL}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${llm.apiKey}`, "content-type": "application/json" },
    body: JSON.stringify({ model: llm.model, messages, max_tokens: maxTokens }),
    signal,
  });
  // A call that fails after a long wait has already been sent its status, so only the body tells.
  const { choices, error } = (await response.json()) as Completion;
  if (choices?.[0]) return choices[0].message.content ?? "";
  throw new AglError("AGL_UNAVAILABLE", `The model gave no reply: ${error?.message ?? `HTTP ${response.status}.`}`);
}
