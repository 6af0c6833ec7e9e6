import {
  type Agent,
  type AgentContext,
  AglError,
  type ChatMessage,
  type Environment,
  type Episode,
  type Observation,
  parseOptions,
} from "@agl/types";
import { mean, sum } from "@agl/utils";
import { z } from "zod";
import { aFunction, having } from "../config.js";

const SYSTEM =
  "You act in a text world to complete a task. Reason briefly, then end with one line: `Action: ` and your next action.";
const CONSTRAINED_SYSTEM = "You act in a text world to complete a task. Reply with your next action, and nothing else.";

const listActions = ({ text, actions }: Observation) =>
  actions?.length ? `${text}\n\nAdmissible actions: ${actions.join(", ")}` : text;

type Step = { reward: number; valid: boolean };
const unshaped = ({ reward }: Step) => reward;

const optionsSchema = z.strictObject({
  system: z.string().optional().describe("Unset, a short one that asks for an action. Empty for no system message."),
  prompt: aFunction<(observation: Observation) => string>()
    .default(() => listActions)
    .describe("The user's message for an observation."),
  history: z
    .union([z.literal("all"), z.int().min(0)], 'expected "all" or a number of turns')
    .default("all")
    .describe(
      "How many of the latest turns follow the first observation, which holds the task and always stays. With 0, the latest observation is added to it.",
    ),
  maxTurns: z.int().min(1).default(50),
  maxTokens: z.int().min(1).default(256).describe("For each reply."),
  maxObservationLength: z.int().min(1).optional().describe("In characters. The first observation is never cut."),
  parseAction: aFunction<(reply: string) => string>()
    .default(() => parseAction)
    .describe("Finds the action in a reply."),
  constrain: z.boolean().default(false).describe("The model can only reply with one of the observation's `actions`."),
  snap: z.boolean().default(true).describe("Corrects an action to the nearest of the observation's `actions`."),
  recordOriginalAction: z.boolean().default(false).describe("History holds the model's reply, not the action taken."),
  reward: aFunction<(step: Step) => number>()
    .default(() => unshaped)
    .describe("A step's reward, from the environment's."),
  stepRewards: z.boolean().default(false).describe('Reports each step\'s reward, for `rewardMode: "stepSum"`.'),
});
export type EnvironmentAgentOptions = z.input<typeof optionsSchema>;
type Options = z.output<typeof optionsSchema>;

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
    for await (const turn of play(episode, options, (question) => ask(ctx, question, options.maxTokens))) {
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
    for await (const { messages, reply } of play(episode, scripted, ({ turn }) => replies[turn] as string)) {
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

async function ask({ llm, signal }: AgentContext, { messages, choice }: Question, maxTokens: number): Promise<string> {
  const response = await fetch(`${llm.baseURL}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${llm.apiKey}`, "content-type": "application/json" },
    body: JSON.stringify({
      model: llm.model,
      messages,
      max_tokens: maxTokens,
      structured_outputs: choice && { choice },
    }),
    signal,
  });
  // A call that fails after a long wait has already been sent its status, so only the body tells.
  const { choices, error } = (await response.json()) as Completion;
  if (choices?.[0]) return choices[0].message.content ?? "";
  throw new AglError("AGL_UNAVAILABLE", `The model gave no reply: ${error?.message ?? `HTTP ${response.status}.`}`);
}

// Environments are users' code, where a forgotten `reward` would otherwise surface much later, as NaN.
const observationSchema = z.object({ text: z.string(), actions: z.array(z.string()).optional() });
const episodeSchema = z.object({ first: observationSchema, step: z.function(), close: z.function() });
const stepSchema = z.object({ observation: observationSchema, reward: z.number(), done: z.boolean() });

interface Question {
  turn: number;
  messages: ChatMessage[];
  /** Under `constrain`, the only replies that may be given. */
  choice?: readonly string[];
}

interface Turn {
  /** What the model was shown, and what it said. */
  messages: ChatMessage[];
  reply: string;
  action: string;
  /** Whether the action was among the observation's `actions`, if it had any. */
  valid: boolean;
  /** The environment's own. */
  reward: number;
  observation: Observation;
}

/** Plays an episode with the replies that `answer` gives, until it ends or `maxTurns` is reached. Then closes it. */
async function* play(
  episode: Episode,
  options: Options,
  answer: (question: Question) => string | Promise<string>,
): AsyncGenerator<Turn> {
  parseOptions("The environment's open()", episodeSchema, episode);
  try {
    let observation = episode.first;
    const first = options.prompt(observation);
    const { system = options.constrain ? CONSTRAINED_SYSTEM : SYSTEM } = options;
    const preamble: ChatMessage[] = system ? [{ role: "system", content: system }] : [];
    const past: ChatMessage[][] = [];

    while (past.length < options.maxTurns) {
      const messages = [...preamble, ...recall(first, past, options.history)];
      const allowed = observation.actions;
      const choice = options.constrain && allowed?.length ? allowed : undefined;
      const given = await answer({ turn: past.length, messages, choice });
      const said = choice?.includes(given) ? given : options.parseAction(given);
      const action = options.snap && allowed ? snapAction(said, allowed) : said;
      // A demonstration must hold what the model will be made to say, whatever form it was written in.
      const reply = choice?.includes(action) ? action : given;

      const step = await episode.step(action);
      parseOptions("The environment's step()", stepSchema, step);
      observation = { ...step.observation, text: cut(step.observation.text, options.maxObservationLength) };
      yield { messages, reply, action, valid: allowed?.includes(action) ?? true, reward: step.reward, observation };
      if (step.done || step.truncated) return;
      past.push([
        { role: "assistant", content: options.recordOriginalAction ? reply : action },
        { role: "user", content: options.prompt(observation) },
      ]);
    }
  } finally {
    await episode.close();
  }
}

/** `past` has each turn's reply and then its observation. Some templates refuse two of the user's messages in a row. */
function recall(first: string, past: ChatMessage[][], history: Options["history"]): ChatMessage[] {
  const latest = past.at(-1)?.at(-1);
  if (history === 0 && latest) return [{ role: "user", content: `${first}\n${latest.content}` }];
  return [{ role: "user", content: first }, ...past.slice(history === "all" ? 0 : -history).flat()];
}

function cut(text: string, maxLength = Number.POSITIVE_INFINITY): string {
  const characters = [...text];
  return characters.length > maxLength ? `${characters.slice(0, maxLength).join("")}…` : text;
}

/** The first line after the last `Action:`, or else the last line, without the marks that models put round it. */
function parseAction(reply: string): string {
  const [, ...labelled] = reply.split(/\baction\**:\**/i);
  const lines = (labelled.at(-1) ?? reply).split("\n").filter((line) => line.trim() && !line.startsWith("```"));
  const line = (labelled.length > 0 ? lines[0] : lines.at(-1))?.trim() ?? "";
  return line.match(/^(\*\*|[`"'])(.+)\1\.?$/)?.[2]?.trim() ?? line;
}

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** By whole words, so that "shelf 1" is not found in "shelf 12". */
const contains = (whole: string[], part: string[]) => ` ${whole.join(" ")} `.includes(` ${part.join(" ")} `);

/** |A ∩ B| / |A ∪ B| */
function jaccard(a: string[], b: string[]): number {
  const union = new Set([...a, ...b]).size;
  return (new Set(a).size + new Set(b).size - union) / union;
}

/**
 * The allowed action that `action` stands for: an equal one, else one that contains it or lies in it, else one that
 * shares over half their words. Among several, the most shared words win. With none, it is unchanged.
 */
function snapAction(action: string, allowed: readonly string[]): string {
  if (allowed.includes(action)) return action;
  const equal = allowed.find((candidate) => candidate.toLowerCase() === action.toLowerCase());
  if (equal !== undefined) return equal;

  const said = wordsOf(action);
  const ranked = allowed
    .map((text) => ({ text, words: wordsOf(text) }))
    .map((candidate) => ({ ...candidate, overlap: jaccard(said, candidate.words) }))
    .filter(({ overlap }) => overlap > 0)
    .sort((a, b) => b.overlap - a.overlap);
  const nested = ranked.find(({ words }) => contains(said, words) || contains(words, said));
  return (nested ?? ranked.find(({ overlap }) => overlap > 0.5))?.text ?? action;
}
