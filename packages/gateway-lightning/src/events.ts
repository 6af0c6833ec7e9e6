// An event is a span that keeps its type and data whole. Rewards are read and written in the store's own form as well.
import {
  type AttemptRef,
  createSpan,
  type JsonObject,
  type NewSpan,
  readReward,
  rewardSpan,
  type Store,
} from "@agl/types";
import type { NewEvent } from "./wire.js";

const [EVENT, REWARD] = ["agentlightning.event", "agentlightning.annotation"];
const [TYPE, DATA] = ["agentlightning.event.type", "agentlightning.event.data"];

export interface Event extends NewEvent {
  rollout_id: string;
  attempt_id: string;
  timestamp: number;
}

export async function addEvent(store: Store, ref: AttemptRef, { event_type, data }: NewEvent): Promise<Event> {
  const { value } = data;
  const isReward = event_type === "reward" && typeof value === "number";
  const span = isReward ? rewardSpan(ref, value) : createSpan(ref, EVENT, {});
  Object.assign(span.attributes, { [TYPE]: event_type, [DATA]: JSON.stringify(data) });
  await store.appendSpans([span]);
  return eventOf(span, event_type, data);
}

/** In order of arrival. Unless `attemptId` is given, those of every attempt. */
export async function listEvents(store: Store, rolloutId: string, attemptId?: string): Promise<Event[]> {
  return (await store.listSpans(rolloutId, { attemptId, names: [EVENT, REWARD] })).flatMap((span) => {
    const { [TYPE]: type, [DATA]: data, "agl.reward.reason": reason } = span.attributes;
    if (typeof type === "string" && typeof data === "string") return eventOf(span, type, JSON.parse(data));
    const value = readReward(span);
    return value === null ? [] : eventOf(span, "reward", { value, ...(typeof reason === "string" && { reason }) });
  });
}

function eventOf({ rolloutId, attemptId, endTime }: NewSpan, event_type: string, data: JsonObject): Event {
  return { event_type, rollout_id: rolloutId, attempt_id: attemptId, timestamp: endTime ?? 0, data };
}
