import { isDeepStrictEqual } from "node:util";
import { type Call, type Chat, failureOf, type Logger, type Rollout, type Store } from "@agl/types";
import { callSpan, continuedCallSpan, type StoredCall } from "@agl/types/internal";
import { imagesOf, withoutUndefined } from "@agl/utils";
import { storeImages, untilAborted } from "@agl/utils/internal";
import { Conversations } from "./conversations.js";
import { type Answer, isChat, type Model, type Query } from "./models/model.js";
import { type AttemptVisit, perSession } from "./sessions.js";

export interface RecorderOptions {
  store: Store;
  log: Logger;
  /** Rewrites a chat before the model sees it. The call keeps both versions. */
  intercept?: (chat: Chat, rollout: Rollout) => Promise<Chat>;
  /** Told of each call once it is stored, whatever its outcome. */
  onCall?: (call: Call, rollout: Rollout) => void;
}

/** Puts a query to the model. It settles only once the call is stored. */
export type Recorder = (id: string, query: Query, visit: AttemptVisit) => Promise<Answer>;

export function createRecorder(model: Model, { store, log, intercept, onCall }: RecorderOptions): Recorder {
  const namesAsked = perSession(() => new Set<string>());
  const storedCalls = perSession(() => new Conversations<StoredCall>());
  let warned = false;

  /** A second name is usually a judge or a helper model, whose calls would be trained on without anyone noticing. */
  function checkModelName({ modelName }: Query, visit: AttemptVisit): void {
    if (warned || modelName === undefined || namesAsked(visit).add(modelName).size < 2) return;
    warned = true;
    const problem = `One rollout asked for ${[...namesAsked(visit)].join(" and ")}, but ${model.name} answers both.`;
    log.warn(`${problem} Give any other model a client with its own base URL.`);
  }

  async function intercepted({ input }: Query, { rollout }: AttemptVisit): Promise<Chat | undefined> {
    if (!intercept || !isChat(input)) return undefined;
    // A copy, so that a rewrite in place leaves the record of the request alone.
    const sent = await intercept(structuredClone(input), rollout);
    return isDeepStrictEqual(sent, input) ? undefined : sent;
  }

  async function append(made: Call, visit: AttemptVisit, startTime: number): Promise<void> {
    const { earlier, keep } = storedCalls(visit).find(made.request?.messages ?? [...(made.prompt ?? [])]);
    const call = await storeImages(made, visit.ref.rolloutId, store, earlier?.call);
    const span = earlier
      ? continuedCallSpan(visit.ref, call, earlier, startTime)
      : callSpan(visit.ref, call, startTime);
    await store.appendSpans([span]);
    if (store.listStoredSpans) keep({ spanId: span.spanId, call });
  }

  async function save(call: Call, visit: AttemptVisit, startTime: number): Promise<void> {
    try {
      await append(call, visit, startTime);
    } catch (error) {
      if (call.outcome === "abandoned") return; // Nobody is waiting, and the rollout may have been deleted.
      throw error;
    }
    try {
      onCall?.(call, visit.rollout);
    } catch (error) {
      log.warn(`The gateway's onCall threw: ${failureOf(error).message}`);
    }
  }

  return async (id, query, visit) => {
    checkModelName(query, visit);
    const startTime = Date.now() / 1000;
    const call: Call = {
      id,
      agent: query.agent,
      outcome: "ok",
      request: isChat(query.input) ? query.input : null,
      reply: null,
      sampling: { ...withoutUndefined(query.sampling), ...withoutUndefined(visit.rollout.sampling) },
      prompt: null,
      sample: null,
    };
    const { signal } = visit;
    let isPrepared = false;
    try {
      const sent = await untilAborted(intercepted(query, visit), signal);
      const asked = { ...query, ...(sent && { input: sent, original: query.input }), sampling: call.sampling };
      const { run, ...prepared } = await untilAborted(model.prepare(asked, visit), signal);
      Object.assign(call, { sent, ...prepared });
      isPrepared = true;
      const answer = await untilAborted(run(), signal);
      const { reply, sample, usage, finish } = answer;
      Object.assign(call, { reply, sample, usage }, !sample && { finish });
      return answer;
    } catch (error) {
      Object.assign(call, { outcome: signal.aborted ? "abandoned" : "error", error: failureOf(error) });
      throw error;
    } finally {
      if (isPrepared || !hasRefusedImages(call)) await save(call, visit, startTime);
    }
  };
}

/** An image that only the model finds fault with leaves as little behind as one that the gateway refuses itself. */
function hasRefusedImages({ request, error }: Call): boolean {
  return (error?.code === "AGL_INVALID_INPUT" || error?.code === "AGL_UNSUPPORTED") && imagesOf(request).length > 0;
}
