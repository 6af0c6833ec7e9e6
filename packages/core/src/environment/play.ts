import { type ChatMessage, type Episode, type Observation, parseOptions } from "@agl/types";
import { z } from "zod";
import { snapAction } from "./actions.js";
import type { Options } from "./options.js";

// Environments are users' code, where a forgotten `reward` would otherwise surface much later, as NaN.
const observationSchema = z.object({ text: z.string(), actions: z.array(z.string()).optional() });
const episodeSchema = z.object({ first: observationSchema, step: z.function(), close: z.function() });
const stepSchema = z.object({ observation: observationSchema, reward: z.number(), done: z.boolean() });

export interface Turn {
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
export async function* play(
  episode: Episode,
  options: Options,
  answer: (messages: ChatMessage[], turn: number) => string | Promise<string>,
): AsyncGenerator<Turn> {
  parseOptions("The environment's open()", episodeSchema, episode);
  try {
    let observation = episode.first;
    const opening: ChatMessage[] = [{ role: "user", content: options.prompt(observation) }];
    if (options.system) opening.unshift({ role: "system", content: options.system });
    const past: ChatMessage[][] = [];

    while (past.length < options.maxTurns) {
      const messages = [...opening, ...past.slice(options.history === "all" ? 0 : -options.history).flat()];
      const reply = await answer(messages, past.length);
      const [said, allowed] = [options.parseAction(reply), observation.actions];
      const action = options.snap && allowed ? snapAction(said, allowed) : said;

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

function cut(text: string, maxLength = Number.POSITIVE_INFINITY): string {
  const characters = [...text];
  return characters.length > maxLength ? `${characters.slice(0, maxLength).join("")}…` : text;
}
