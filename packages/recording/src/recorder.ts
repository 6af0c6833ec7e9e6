import { randomUUID } from "node:crypto";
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
  isObject,
  type Logger,
  parseOptions,
  type Recorder,
  type Store,
} from "@agl/types";
import type { StoredCall } from "@agl/types/internal";
import { withoutUndefined } from "@agl/utils";
import { storeImages } from "@agl/utils/internal";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { Backlog } from "./backlog.js";
import {
  enqueueFinished,
  episodeRequest,
  feedbackOn,
  idOfEpisodeNamed,
  MARKS_RUN_ID,
  markRequest,
  newEpisodeId,
  newReply,
  type ReplyRef,
  readReplyId,
  spanOfCall,
  spanOfFeedback,
  storeFileIn,
  writeReplyId,
} from "./format.js";
import { History } from "./history.js";
import { type Redact, redactChat, redactMessage } from "./redact.js";
import { deleteEpisodes, deleteExpired, setLimit } from "./retention.js";

const optionsSchema = z.strictObject({
  keepDays: z
    .number()
    .positive()
    .optional()
    .describe(
      "An episode is deleted this long after its last call or feedback. Unset, the recording's last limit, or 30.",
    ),
  redact: z
    .custom<Redact>((value) => typeof value === "function", "expected a function from a message to a message")
    .optional()
    .describe("Rewrites each message and correction before it is stored. The model and the caller see the original."),
  secret: z
    .string()
    .optional()
    .describe(
      "With `redact`, lets other processes that have it carry on unnamed episodes. The command gives its token.",
    ),
  log: z.custom<Logger>(isObject, "expected a logger").optional().describe("Is told of losses. Unset, the console."),
});
export type RecorderOptions = z.input<typeof optionsSchema>;

const SWEEP_EVERY_MS = 600_000;
/** To read under one key. A reply that was asked for again and came out the same has a mark for each time. */
const MARKS = 16;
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
  request: Chat;
  /** Of the request, in characters. */
  size: number;
  /** Its episode has been deleted, and storing the call would bring the whole conversation back. */
  isDropped?: boolean;
  written?: Promise<void>;
}

class StoreRecorder implements Recorder {
  readonly #open = new Set<OpenCall>();
  readonly #history: History;
  /** By attempt, since an episode that is deleted and begun again has the same id and none of its calls. */
  readonly #latest = new LRUCache<string, StoredCall>({ max: 2000, maxSize: REMEMBERED_SIZE });
  readonly #backlog: Backlog;
  readonly #sweeper: NodeJS.Timeout;
  #newLimit: number | undefined;

  constructor(
    private readonly store: Store,
    private readonly ownsStore: boolean,
    private readonly options: RecorderOptions,
  ) {
    const { keepDays, redact, secret, log = console } = options;
    const warn = (error: unknown) => log.warn(`Old episodes were not deleted. ${failureOf(error).message}`);
    this.#sweeper = setInterval(() => this.sweep().catch(warn), SWEEP_EVERY_MS).unref();
    this.#backlog = new Backlog(log);
    // Without a hook, a key gives away nothing that is not stored beside it.
    this.#history = new History(redact ? secret || randomUUID() : "", (key) => this.#episodesMarked(key));
    this.#newLimit = keepDays;
  }

  get lost(): number {
    return this.#backlog.lost;
  }

  async record<A extends Answered>(asked: Asked, answer: (id: string) => Promise<A>): Promise<A> {
    const open = await this.#begin(asked);
    const answered = await answer(open.id).catch((error) => {
      this.#open.delete(open);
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
      return deleteEpisodes(this.store, ids);
    });
    if (wasStored || open.length > 0) return;
    throw new AglError("AGL_NOT_FOUND", "The recording has no such episode. It may have been deleted already.");
  }

  /** Deletes the episodes that are past the limit, and gives that limit. It also runs by itself every ten minutes. */
  async sweep(): Promise<{ keepDays: number }> {
    await this.#setLimit();
    return { keepDays: await deleteExpired(this.store) };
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
    const request: Chat = JSON.parse(json);
    const known = name ? idOfEpisodeNamed(name) : await this.#history.find(request.messages);
    const ref = newReply(known ?? newEpisodeId());
    const open = { ...ref, id: writeReplyId(idPrefix, ref), name, agent, time, request, size: json.length };
    this.#open.add(open);
    return open;
  }

  async #write(open: OpenCall, answered: Answered): Promise<void> {
    const { store, options } = this;
    const { id, episodeId, spanId, name, agent, time, size } = open;
    const { model, checkpoint, finish, sampling = {}, usage } = answered;
    const key = name ? undefined : this.#history.add([...open.request.messages, answered.reply], episodeId);
    const [request, reply] = await Promise.all([
      redactChat(open.request, options.redact),
      redactMessage(answered.reply, options.redact),
    ]);
    // Token ids would spell out what was redacted, and are of no use to a model with another tokenizer.
    const tokens = { prompt: null, sample: null };
    const made: Call = { id, agent, outcome: "ok", request, reply, finish, sampling, usage, ...tokens };
    await this.#setLimit();
    if (open.isDropped) return;

    const [{ attempt }] = await Promise.all([
      enqueueFinished(store, episodeRequest(episodeId, name)),
      key && enqueueFinished(store, markRequest(open, key)),
    ]);
    const earlier = this.#latest.get(episodeId + attempt.attemptId);
    const call = await storeImages(made, episodeId, store, earlier?.call);
    await store.appendSpans([spanOfCall(attempt, { spanId, call }, { model, checkpoint, time }, earlier)]);
    if (store.listStoredSpans) this.#latest.set(episodeId + attempt.attemptId, { spanId, call }, { size });
  }

  #callsOf(episodeId: string): OpenCall[] {
    return [...this.#open].filter((call) => call.episodeId === episodeId);
  }

  async #episodesMarked(key: string): Promise<string[]> {
    if (this.#backlog.isBehind) return [];
    const marks = await this.#backlog.optional(
      this.store.listRollouts({ runId: MARKS_RUN_ID, groupId: key, limit: MARKS }),
    );
    return marks?.items.flatMap(({ id }) => readReplyId(id)?.episodeId ?? []) ?? [];
  }

  /** Only once, so that a server which is started later with another limit has the last word. */
  async #setLimit(): Promise<void> {
    if (this.#newLimit !== undefined) await setLimit(this.store, this.#newLimit);
    this.#newLimit = undefined;
  }
}
