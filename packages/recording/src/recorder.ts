import { existsSync } from "node:fs";
import { join } from "node:path";
import { sqliteStore } from "@agl/store-sqlite";
import {
  AglError,
  type Answered,
  type Asked,
  type Call,
  type Chat,
  type Feedback,
  failureOf,
  isFinished,
  isObject,
  type Logger,
  parseOptions,
  type Recorder,
  type Rollout,
  type RolloutQuery,
  type Store,
} from "@agl/types";
import type { StoredCall } from "@agl/types/internal";
import { withoutUndefined } from "@agl/utils";
import { storeImages } from "@agl/utils/internal";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { Backlog } from "./backlog.js";
import {
  conversationKey,
  episodeRequest,
  feedbackOn,
  headerOf,
  idOfEpisodeNamed,
  keyOfPast,
  newEpisodeId,
  newReply,
  type ReplyRef,
  RUN_ID,
  readReplyId,
  spanOfCall,
  spanOfFeedback,
  storeFileIn,
  writeReplyId,
} from "./format.js";
import { CANDIDATES, History } from "./history.js";
import { type Redact, redactChat, redactMessage } from "./redact.js";

const optionsSchema = z.strictObject({
  keepDays: z
    .number()
    .positive()
    .optional()
    .describe("An episode is deleted this long after it began. Unset, the recording's last limit, or 30."),
  redact: z
    .custom<Redact>((value) => typeof value === "function", "expected a function from a message to a message")
    .optional()
    .describe("Rewrites each message and correction before it is stored. The model and the caller see the original."),
  log: z.custom<Logger>(isObject, "expected a logger").optional().describe("Is told of losses. Unset, the console."),
});
export type RecorderOptions = z.input<typeof optionsSchema>;

const DEFAULT_KEEP_DAYS = 30;
const SWEEP_EVERY_MS = 600_000;
/** Episodes to delete in one transaction, which calls have to wait for. */
const SWEEP_SIZE = 200;
/** Characters of the calls that are remembered so that the next of each episode can be stored as what it adds. */
const REMEMBERED_SIZE = 16_000_000;

/** Records in a folder, or in a store of yours, which it leaves open. */
export function createRecorder(target: string | Store, options: RecorderOptions = {}): StoreRecorder {
  const checked = parseOptions("createRecorder()", optionsSchema, options);
  return typeof target === "string"
    ? new StoreRecorder(storeIn(target), true, checked)
    : new StoreRecorder(target, false, checked);
}

function storeIn(dir: string): Store {
  if (existsSync(join(dir, "run.json"))) {
    throw new AglError("AGL_CONFLICT", `${dir} holds a run. Give the recording a folder of its own.`);
  }
  return sqliteStore(storeFileIn(dir));
}

/** A call from when it has an id until it is stored. */
interface OpenCall extends ReplyRef, Pick<Call, "id" | "agent"> {
  /** Of its episode. */
  name: string | null;
  time: number;
  /** Redacted. */
  request: Promise<Chat>;
  /** Of the request, in characters. */
  size: number;
  /** The key under which its episode was found, if that was by its history. */
  carriesOn: string | undefined;
  /** Its episode has been deleted, and storing the call would bring the whole conversation back. */
  isDropped?: boolean;
  written?: Promise<void>;
}

class StoreRecorder implements Recorder {
  readonly #open = new Set<OpenCall>();
  readonly #history = new History((key) => this.#storedUnder(key));
  /** By attempt, since an episode that is deleted and begun again has the same id and none of its calls. */
  readonly #latest = new LRUCache<string, StoredCall>({ max: 2000, maxSize: REMEMBERED_SIZE });
  readonly #backlog: Backlog;
  readonly #sweeper: NodeJS.Timeout;
  #keepDays: number | undefined;

  constructor(
    private readonly store: Store,
    private readonly ownsStore: boolean,
    private readonly options: RecorderOptions,
  ) {
    const { log = console } = options;
    const warn = (error: unknown) => log.warn(`Old episodes were not deleted. ${failureOf(error).message}`);
    this.#sweeper = setInterval(() => this.sweep().catch(warn), SWEEP_EVERY_MS).unref();
    this.#backlog = new Backlog(log);
  }

  get lost(): number {
    return this.#backlog.lost;
  }

  async record<A extends Answered>(asked: Asked, answer: (id: string) => Promise<A>): Promise<A> {
    const open = await this.#begin(asked);
    const answered = await answer(open.id).catch((error) => {
      this.#open.delete(open);
      // The caller may well try again.
      if (open.carriesOn) this.#history.add(open.carriesOn, open.episodeId);
      throw error;
    });
    open.written = this.#backlog
      .add(open.size, () => this.#write(open, answered))
      .finally(() => this.#open.delete(open));
    // The reply waits for the write, so that whoever has its id can give feedback on it, whatever happens next.
    await this.#backlog.optional(open.written);
    return answered;
  }

  async feedback(id: string, feedback: Feedback): Promise<void> {
    if (!Number.isFinite(feedback.reward ?? 0)) {
      throw new AglError(
        "AGL_INVALID_INPUT",
        `The reward is ${feedback.reward}. Give a finite number, or null to withdraw one.`,
      );
    }
    const ref = readReplyId(id);
    const correction = feedback.correction && (await redactMessage(feedback.correction, this.options.redact));
    const change = withoutUndefined({ reward: feedback.reward, correction });
    const isStored = await this.#backlog.required(async () => {
      if (!ref) return false;
      await this.#callsOf(ref.episodeId).find(({ spanId }) => spanId === ref.spanId)?.written;
      const spans = await this.store.listSpans(ref.episodeId);
      const call = spans.find(({ spanId }) => spanId === ref.spanId);
      if (!call) return false;
      const standing = feedbackOn(ref.spanId, spans);
      const isRepeat = JSON.stringify({ ...standing, ...change }) === JSON.stringify(standing);
      if (!isRepeat) await this.store.appendSpans([spanOfFeedback(call, change)]);
      return true;
    });
    if (isStored) return;
    const remedy = "Send the `id` of a chat's reply that has ended, and whose episode has not been deleted.";
    throw new AglError("AGL_NOT_FOUND", `The recording has no reply with this id. ${remedy}`);
  }

  async deleteEpisode(id: string): Promise<void> {
    const ids = [idOfEpisodeNamed(id), readReplyId(id)?.episodeId ?? id];
    const open = ids.flatMap((each) => this.#callsOf(each));
    for (const call of open) call.isDropped = true;
    const wasStored = await this.#backlog.required(async () => {
      await Promise.all(open.map(({ written }) => written));
      const { items } = await this.store.listRollouts({ ids, runId: RUN_ID });
      await this.store.deleteRollouts(items.map((episode) => episode.id));
      return items.length > 0;
    });
    if (wasStored || open.length > 0) return;
    throw new AglError("AGL_NOT_FOUND", "The recording has no such episode. It may have been deleted already.");
  }

  /** Deletes the episodes that are past the limit, and gives that limit. It also runs by itself every ten minutes. */
  async sweep(): Promise<{ keepDays: number }> {
    const keepDays = await this.#limit();
    const cutoff = Date.now() / 1000 - keepDays * 86_400;
    for (;;) {
      const { items } = await this.store.listRollouts({ runId: RUN_ID, limit: SWEEP_SIZE });
      const expired = items.filter(({ startTime }) => startTime < cutoff).map(({ id }) => id);
      await this.store.deleteRollouts(expired);
      if (expired.length < SWEEP_SIZE) return { keepDays };
    }
  }

  /** Waits for the calls that are being stored, and says how many were lost in all. */
  async close(): Promise<void> {
    clearInterval(this.#sweeper);
    await this.#backlog.close();
    if (this.ownsStore) await this.store.close();
  }

  /** Finds the call's episode, which its id must name. */
  async #begin({ request: original, episode, agent = null, idPrefix = "" }: Asked): Promise<OpenCall> {
    const [time, name, json] = [Date.now() / 1000, episode || null, JSON.stringify(original)];
    const request = redactChat(JSON.parse(json), this.options.redact);
    request.catch(() => {}); // The write reports it.
    const past = name ? undefined : await this.#backlog.optional(request.then(keyOfPast));
    const known = name ? idOfEpisodeNamed(name) : past && (await this.#history.take(past));
    const ref = newReply(known || newEpisodeId());
    const id = writeReplyId(idPrefix, ref);
    const open = { ...ref, id, name, agent, time, request, size: json.length, carriesOn: known && past };
    this.#open.add(open);
    return open;
  }

  async #write(open: OpenCall, answered: Answered): Promise<void> {
    const { store } = this;
    const { id, episodeId, spanId, name, agent, time, size } = open;
    const { model, checkpoint, finish, sampling = {}, usage } = answered;
    const [request, reply] = await Promise.all([open.request, redactMessage(answered.reply, this.options.redact)]);
    // Token ids would spell out what was redacted, and are of no use to a model with another tokenizer.
    const tokens = { prompt: null, sample: null };
    const made: Call = { id, agent, outcome: "ok", request, reply, finish, sampling, usage, ...tokens };
    const groupId = name ? undefined : conversationKey([...request.messages, reply]);
    if (groupId) this.#history.add(groupId, episodeId);
    const keepDays = await this.#limit();
    if (open.isDropped) return;

    const [episode] = await store.enqueue([episodeRequest(episodeId, { name, keepDays })]);
    if (!episode?.attempt) throw new AglError("AGL_STORAGE", "The store did not start the episode's rollout.");
    const { attempt } = episode;
    const key = episodeId + attempt.attemptId;
    const earlier = this.#latest.get(key);
    const call = await storeImages(made, episodeId, store, earlier?.call);
    await Promise.all([
      store.appendSpans([spanOfCall(attempt, { spanId, call }, { model, checkpoint, time }, earlier)]),
      groupId && store.updateRollout(episodeId, { groupId }),
      !isFinished(episode) && store.updateAttempt(attempt, { status: "succeeded" }),
    ]);
    if (store.listStoredSpans) this.#latest.set(key, { spanId, call }, { size });
  }

  #callsOf(episodeId: string): OpenCall[] {
    return [...this.#open].filter((call) => call.episodeId === episodeId);
  }

  async #storedUnder(groupId: string): Promise<string[]> {
    const episodes = this.#backlog.isBehind ? [] : await this.#backlog.optional(this.#newest(CANDIDATES, { groupId }));
    return episodes?.map(({ id }) => id) ?? [];
  }

  async #newest(limit: number, filter: RolloutQuery = {}): Promise<Rollout[]> {
    const query = { ...filter, runId: RUN_ID, limit };
    const { items, total } = await this.store.listRollouts(query);
    return total > limit ? (await this.store.listRollouts({ ...query, offset: total - limit })).items : items;
  }

  /** Each episode notes the limit, so that a restart which forgets `keepDays` deletes nothing that was to be kept. */
  async #limit(): Promise<number> {
    if (this.#keepDays === undefined) {
      const [newest] = await this.#newest(1);
      const noted = newest && headerOf(newest).keepDays;
      this.#keepDays = this.options.keepDays ?? noted ?? DEFAULT_KEEP_DAYS;
    }
    return this.#keepDays;
  }
}
