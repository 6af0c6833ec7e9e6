// An event is a span that keeps its type and data whole. Rewards are read and written in the store's own form as well.

import { type AttemptRef, createSpan, type JsonObject, type NewSpan, readReward, type Store } from "@agl/types";
import { hideKnown, rewardSpan } from "@agl/types/internal";
import { readJson, respell, type Spelling, withImages, withoutImages, writeJson } from "@agl/utils";
import type { NewEvent } from "./wire.js";

const [EVENT, REWARD] = ["agentlightning.event", "agentlightning.annotation"];
const [TYPE, DATA] = ["agentlightning.event.type", "agentlightning.event.data"];

export interface Event extends NewEvent {
  rollout_id: string;
  attempt_id: string;
  timestamp: number;
  /** Of `data`. */
  spelling?: Spelling;
}

/** For `writeJson`. */
export const eventOut = ({ spelling, ...event }: Event) => ({ ...event, data: respell(event.data, spelling) });

export async function addEvent(store: Store, ref: AttemptRef, event: NewEvent, spelling?: Spelling): Promise<Event> {
  const { event_type, data } = event;
  const { value } = data;
  const isReward = event_type === "reward" && typeof value === "number";
  const span = isReward ? rewardSpan(ref, value) : createSpan(ref, EVENT, {});
  const { task: stored, images } = store.putImages ? withoutImages(data) : { task: data, images: [] };
  if (images.length > 0) await store.putImages?.(ref.rolloutId, images);
  Object.assign(span.attributes, { [TYPE]: event_type, [DATA]: hideKnown(writeJson(respell(stored, spelling))) });
  await store.appendSpans([span]);
  return { ...eventOf(span, event_type, data), spelling };
}

/** In order of arrival. Unless `attemptId` is given, those of every attempt. */
export async function listEvents(store: Store, rolloutId: string, attemptId?: string): Promise<Event[]> {
  const events = (await store.listSpans(rolloutId, { attemptId, names: [EVENT, REWARD] })).flatMap(
    (span): Event | [] => {
      const { [TYPE]: type, [DATA]: data, "agl.reward.reason": reason } = span.attributes;
      if (typeof type === "string" && typeof data === "string") {
        const { value, spelling } = readJson(data);
        return { ...eventOf(span, type, value as JsonObject), spelling };
      }
      const value = readReward(span);
      return value === null ? [] : eventOf(span, "reward", { value, ...(typeof reason === "string" && { reason }) });
    },
  );
  return withImages(events, store);
}

function eventOf({ rolloutId, attemptId, endTime }: NewSpan, event_type: string, data: JsonObject): Event {
  return { event_type, rollout_id: rolloutId, attempt_id: attemptId, timestamp: endTime ?? 0, data };
}
