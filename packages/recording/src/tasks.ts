// Recorded episodes as tasks, so that a model can try what users really asked, and a judge can score it.
import type { ChatMessage, Store, Tool } from "@agl/types";
import { toOpenAi, withImages } from "@agl/utils";
import type { RecordedCall, RecordedEpisode } from "./format.js";
import { readEpisodes, storeIn } from "./reader.js";

/** How an episode began. */
export interface RecordedTask {
  /** The text of the user's last message, for an agent that adds its own system prompt and tools. */
  prompt: string;
  /** The whole first request, as OpenAI's chat completions take it. */
  messages: Record<string, unknown>[];
  tools?: Tool[];
  /** The last correction of a reply to it, for a judge's rubric to refer to. */
  correction?: ChatMessage;
}

/** One task for each distinct opening among the episodes that pass `filter`, oldest first. */
export async function recordedTasks(
  source: string | Store,
  filter: (episode: RecordedEpisode) => unknown = () => true,
): Promise<RecordedTask[]> {
  const store = typeof source === "string" ? storeIn(source) : source;
  const tasks = new Map<string, RecordedTask>();
  try {
    for await (const episode of readEpisodes(store)) {
      if (!(await filter(episode))) continue;
      const task = await taskOf(episode, store);
      const key = JSON.stringify([task.messages, task.tools]);
      tasks.set(key, { ...tasks.get(key), ...task });
    }
  } finally {
    if (store !== source) await store.close();
  }
  return [...tasks.values()];
}

async function taskOf({ calls }: RecordedEpisode, store: Store): Promise<RecordedTask> {
  const { messages, tools } = await withImages((calls[0] as RecordedCall).request, store);
  const asked = fromUser(messages);
  // A reply after the user has spoken again answers another question.
  const answers = calls.filter(({ request }) => fromUser(request.messages).length === asked.length);
  const correction = answers.findLast((call) => call.correction)?.correction;
  return {
    prompt: asked.at(-1)?.content ?? "",
    messages: messages.map(toOpenAi),
    ...(tools && { tools }),
    ...(correction && { correction }),
  };
}

const fromUser = (messages: ChatMessage[]) => messages.filter(({ role }) => role === "user");
