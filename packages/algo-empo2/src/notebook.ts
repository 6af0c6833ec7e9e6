import {
  AglError,
  type AlgorithmContext,
  type Chat,
  createSpan,
  type Embedder,
  failureOf,
  type Memory,
  type Metrics,
  type Rollout,
  type RolloutResult,
} from "@agl/types";
import { mean, sum } from "@agl/utils";
import { countTips, tipBlock } from "./block.js";
import { type Episode, episodeOf, keyTextOf, type Step } from "./episode.js";
import { labelOf } from "./modes.js";
import type { Parts, Source, TipConfig } from "./options.js";
import { Stopwatch } from "./stopwatch.js";
import { entriesOf, writeSentence } from "./tips.js";

const SEARCH_FAILED = "AGL_TIP_SEARCH";

/** A run's use of the memory: it shows tips to the rollouts that are labelled for them, and writes new ones. */
export class Notebook {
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
  static async open(ctx: AlgorithmContext, parts: Parts, config: TipConfig): Promise<Notebook> {
    const [memory, embedder] = await Promise.all([open(parts.memory, ctx), open(parts.embedder, ctx)]);
    // A model that cannot load should stop the run now, and not fail each rollout later.
    await embedder.embed(["ready"]);
    await memory.reset();
    await ctx.persist("empo2.memory", { save: () => memory.snapshot(), load: (saved) => memory.restore(saved) });
    const notebook = new Notebook(ctx, memory, embedder, config);
    ctx.intercept((chat, rollout) => notebook.#showTips(chat, rollout));
    return notebook;
  }

  async #showTips(chat: Chat, rollout: Rollout): Promise<Chat> {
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
        const tips = keys
          ? entries.map(({ about, ...tip }) => ({ ...tip, key: keys[texts.indexOf(about)] ?? [] }))
          : [];
        return { slot: episode.slot, tips };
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
