import type { ChatMessage, Sampler } from "@agl/types";
import { oneLine } from "./block.js";
import { type Episode, keyTextOf, type Step, textOf } from "./episode.js";
import type { TipConfig } from "./options.js";

/** Ten tips go into a prompt, and a reply may hold pages of reasoning. Its end is where it acts. */
const MAX_ACTION_CHARACTERS = 300;

/** Asks the policy what it learned, as one more turn of the episode. The sample is not recorded, so it never trains. */
export async function writeSentence(last: Step, policy: Sampler, seed: number, config: TipConfig): Promise<string> {
  const question = [last.observation, config.tipPrompt].filter(Boolean).join("\n\n");
  const { messages } = last.call.sent ?? last.request;
  const chat = { messages: [...messages, last.reply, { role: "user" as const, content: question }] };
  const prompt = await policy.encodeChat(chat);
  const maxTokens = Math.max(1, Math.min(config.tipMaxTokens, policy.info.contextLength - prompt.length));
  const temperature = config.tipTemperature ?? config.temperature;
  const { tokens } = await policy.sample({ prompt, maxTokens, temperature, seed });
  const sentence = oneLine(textOf(await policy.parseReply(tokens, chat)));
  if (sentence) return sentence;
  throw new Error("The model's reply was empty.");
}

/** What an episode adds to the memory, each with the text to embed as its key. */
export function entriesOf({ steps, result }: Episode, sentence: string, config: TipConfig) {
  const last = steps.at(-1) as Step;
  const ending: ChatMessage[] = last.observation === null ? [] : [{ role: "user", content: last.observation }];
  const finalState = keyTextOf([...last.request.messages, last.reply, ...ending], config);
  const score = Number(Number(result.reward).toFixed(1));

  return (config.tipsPer === "call" ? steps : [last]).map(({ request, reply }) => {
    const action = [...oneLine(textOf(reply))].slice(-MAX_ACTION_CHARACTERS).join("");
    const content =
      config.tipsPer === "call" ? `${sentence} Action: ${action} Score: ${score}/${config.maxScore}` : sentence;
    return { about: config.keyText === "state" ? finalState : keyTextOf(request.messages, config), content, score };
  });
}
