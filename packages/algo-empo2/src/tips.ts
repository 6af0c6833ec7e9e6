// The tips: how one is written from an episode, filed in the memory, and shown to a later call.
import { latestInput, messageText } from "@agl/adapter-triplet";
import {
  AglError,
  type AlgorithmContext,
  type Call,
  type Chat,
  type ChatMessage,
  createSpan,
  type Embedder,
  failureOf,
  type Memory,
  type Metrics,
  type Rollout,
  type RolloutResult,
  type Sampler,
} from "@agl/types";
import { mean, sum } from "@agl/utils";
import { type Episode, episodeOf, labelOf, type Step } from "./episode.js";
import type { Parts, Source, TipConfig } from "./options.js";

const OPENING = "<tip>\nFrom earlier attempts:\n";
const CLOSING = "\n</tip>";
/** Ten tips go into a prompt, and a reply may hold pages of reasoning. Its end is where it acts. */
const MAX_ACTION_CHARACTERS = 300;
const SEARCH_FAILED = "AGL_TIP_SEARCH";

/** A run's use of the memory: it shows tips to the rollouts that are labelled for them, and writes new ones. */
export class Tips {
  /** Times the memory and the embedder. */
  readonly clock = new Stopwatch();
  readonly #writing = new Stopwatch();

  private constructor(
    private readonly ctx: AlgorithmContext,
    private readonly memory: Memory,
    readonly embedder: Embedder,
    private readonly config: TipConfig,
  ) {}

  /** The memory starts empty, or as the checkpoint left it. */
  static async open(ctx: AlgorithmContext, parts: Parts, config: TipConfig): Promise<Tips> {
    const [memory, embedder] = await Promise.all([open(parts.memory, ctx), open(parts.embedder, ctx)]);
    // A model that cannot load should stop the run now, and not fail each rollout later.
    await embedder.embed(["ready"]);
    await memory.reset();
    await ctx.persist("empo2.memory", { save: () => memory.snapshot(), load: (saved) => memory.restore(saved) });
    const tips = new Tips(ctx, memory, embedder, config);
    ctx.intercept((chat, rollout) => tips.#show(chat, rollout));
    return tips;
  }

  async #show(chat: Chat, rollout: Rollout): Promise<Chat> {
    const { slot, withTips } = labelOf(rollout);
    if (!withTips) return chat;
    const search = async () => {
      const [key = []] = await this.embedder.embed([keyTextOf(chat.messages, this.config)]);
      return this.memory.search(slot, key);
    };
    const tips = await this.clock.time(search).catch((cause) => {
      throw new AglError(SEARCH_FAILED, `The search for tips failed: ${failureOf(cause).message}`, { cause });
    });
    if (tips.length === 0) return chat;
    const placed = this.config.placeTips(chat, tipBlock(tips));
    if (Array.isArray(placed?.messages)) return placed;
    throw new AglError(SEARCH_FAILED, "`placeTips` must return the chat, with the block in one of its messages.");
  }

  /** An agent may swallow a failed search and return a reward. That reward is not the policy's doing, so it goes. */
  read(result: RolloutResult): Episode {
    const failed = result.calls.some(({ error }) => error?.code === SEARCH_FAILED);
    return episodeOf(failed ? { ...result, reward: null } : result, this.ctx.adapter);
  }

  /** Writes a tip for each episode that has a score. They are filed in order, so that a run repeats from its seed. */
  async write(episodes: Episode[]): Promise<{ sentences: Map<Episode, string>; metrics: Metrics }> {
    const { policy, random, step, log, signal } = this.ctx;
    const scored = episodes.filter(({ steps, result }) => steps.length > 0 && result.reward !== null);
    const failures: unknown[] = [];
    const failed = (error: unknown) => void failures.push(error);

    const ask = ({ steps }: Episode, index: number) => {
      const seed = Math.floor(random("tip", step, index)() * 2 ** 31);
      return writeSentence(steps.at(-1) as Step, policy, seed, this.config).catch(failed);
    };
    const written = await this.#writing.time(() => Promise.all(scored.map(ask)));
    signal.throwIfAborted();
    const sentences = new Map(scored.flatMap((episode, index) => (written[index] ? [[episode, written[index]]] : [])));
    const added = await this.clock.time(() => this.#file(sentences, failed));

    if (failures.length > 0) {
      log.warn(`${failures.length} of ${scored.length} tips were lost. The first: ${failureOf(failures[0]).message}`);
    }
    const seen = episodes.flatMap(({ withTips, steps }) => (withTips ? steps.map(({ call }) => countTips(call)) : []));
    const metrics = {
      ...(seen.length > 0 && { "empo2/tipsSeen": mean(seen) }),
      "empo2/tipsWritten": sentences.size,
      "empo2/tipsAdded": added,
      "empo2/tipFailures": failures.length,
      "time/tips": this.#writing.lap(),
    };
    return { sentences, metrics };
  }

  async #file(sentences: Map<Episode, string>, failed: (error: unknown) => void): Promise<number> {
    // Every key is asked for at once, so that the embedder can batch them.
    const pending = await Promise.all(
      [...sentences].map(async ([episode, sentence]) => {
        const entries = entriesOf(episode, sentence, this.config);
        const texts = [...new Set(entries.map(({ about }) => about))];
        const keys = await this.embedder.embed(texts).catch(failed);
        const tips = keys && entries.map(({ about, ...tip }) => ({ ...tip, key: keys[texts.indexOf(about)] ?? [] }));
        return { slot: episode.slot, tips: tips ?? [] };
      }),
    );
    const added: number[] = [];
    for (const { slot, tips } of pending) {
      try {
        for (const tip of tips) added.push(Number(await this.memory.add(slot, tip)));
      } catch (error) {
        failed(error);
      }
    }
    return sum(added);
  }

  /** Leaves a note on a rollout, for its transcript. */
  async annotate({ result, mode }: Episode, note: { tip?: string; intrinsicReward?: number }): Promise<void> {
    const { attempt } = result.rollout;
    const attributes = Object.entries({ mode, ...note }).filter(([, value]) => value !== undefined);
    try {
      if (attempt) await this.ctx.store.appendSpans([createSpan(attempt, "agl.note", Object.fromEntries(attributes))]);
    } catch (error) {
      // A group that waited in a pool may be older than `keepRollouts` by now.
      if (!AglError.is(error, "AGL_NOT_FOUND")) throw error;
    }
  }
}

async function open<Part extends Memory | Embedder>(source: Source<Part>, ctx: AlgorithmContext): Promise<Part> {
  if (typeof source !== "function") return source;
  const part = await source();
  const close = () => part.close?.().catch((error) => ctx.log.debug(`While stopping: ${error}`));
  // The signal aborts as the run ends, which is after its last checkpoint.
  if (ctx.signal.aborted) await close();
  else ctx.signal.addEventListener("abort", close);
  return part;
}

/** Asks the policy what it learned, as one more turn of the episode. The sample is not recorded, so it never trains. */
async function writeSentence(last: Step, policy: Sampler, seed: number, config: TipConfig): Promise<string> {
  const question = [last.observation, config.tipPrompt].filter(Boolean).join("\n\n");
  const { messages } = last.call.sent ?? last.request;
  const chat = { messages: [...messages, last.reply, { role: "user" as const, content: question }] };
  const prompt = await policy.encodeChat(chat);
  const maxTokens = Math.max(1, Math.min(config.tipMaxTokens, policy.info.contextLength - prompt.length));
  const temperature = config.tipTemperature ?? config.temperature;
  const { tokens } = await policy.sample({ prompt, maxTokens, temperature, seed });
  const sentence = oneLine(messageText(await policy.parseReply(tokens, chat)));
  if (sentence) return sentence;
  throw new Error("The model's reply was empty.");
}

/** What an episode adds to the memory, each with the text to embed as its key. */
function entriesOf({ steps, result }: Episode, sentence: string, config: TipConfig) {
  const last = steps.at(-1) as Step;
  const ending: ChatMessage[] = last.observation === null ? [] : [{ role: "user", content: last.observation }];
  const finalState = keyTextOf([...last.request.messages, last.reply, ...ending], config);
  const score = Number(Number(result.reward).toFixed(1));

  return (config.tipsPer === "call" ? steps : [last]).map(({ request, reply }) => {
    const action = [...oneLine(messageText(reply))].slice(-MAX_ACTION_CHARACTERS).join("");
    const content =
      config.tipsPer === "call" ? `${sentence} Action: ${action} Score: ${score}/${config.maxScore}` : sentence;
    return { about: config.keyText === "state" ? finalState : keyTextOf(request.messages, config), content, score };
  });
}

/** What is embedded to stand for a conversation. */
function keyTextOf(messages: ChatMessage[], { keyText }: Pick<TipConfig, "keyText">): string {
  if (keyText === "observation") return latestInput(messages);
  return messages.flatMap((turn) => (turn.role === "system" ? [] : `${turn.role}: ${messageText(turn)}`)).join(" ");
}

/** The text that a call is shown for these tips. Demonstrations for a warm start should use it too. */
export function tipBlock(tips: readonly string[]): string {
  return OPENING + tips.map(oneLine).join("\n") + CLOSING;
}

/** A tip is a model's own text, which must not be able to close its block or pass for two tips. */
function oneLine(text: string): string {
  return text
    .replace(/<\/?tip>/gi, " ")
    .replace(/\s+/g, " ")
    .trim();
}

/** Read from the record, since a resumed run takes over rollouts whose searches it never saw. */
export function countTips({ request, sent }: Call): number {
  const linesIn = (chat?: Chat | null) =>
    (chat?.messages ?? [])
      .flatMap(({ content }) => content?.split(OPENING).slice(1) ?? [])
      .flatMap((rest) => rest.split(CLOSING, 1)[0]?.split("\n")).length;
  return sent ? linesIn(sent) - linesIn(request) : 0;
}

/** Adds up the time during which any of its work is under way, so that work which overlaps counts once. */
class Stopwatch {
  #running = 0;
  #since = 0;
  #totalMs = 0;

  async time<T>(work: () => Promise<T>): Promise<T> {
    if (this.#running++ === 0) this.#since = performance.now();
    try {
      return await work();
    } finally {
      if (--this.#running === 0) this.#totalMs += performance.now() - this.#since;
    }
  }

  /** Seconds since the last lap. */
  lap(): number {
    const seconds = this.#totalMs / 1000;
    this.#totalMs = 0;
    return seconds;
  }
}
