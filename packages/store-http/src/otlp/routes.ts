import type { IncomingMessage } from "node:http";
import type { Logger, NewSpan, Store } from "@agl/types";
import { sum } from "@agl/utils";
import { ingest } from "../ingest.js";
import { type Call, json, Malformed, type Protocol, type Reply } from "../protocol.js";
import { decodeRequest, encodePartialSuccess, encodeStatus } from "./protobuf.js";
import { spansOf } from "./spans.js";

const PROTOBUF = "application/x-protobuf";
const JSON_TYPE = "application/json";

const typeOf = ({ headers }: IncomingMessage) => headers["content-type"]?.split(";")[0]?.trim().toLowerCase();

/** OTLP over HTTP. A span names its attempt in its attributes, or in its resource's. */
export function otlp(store: Store, log: Logger): Protocol {
  async function traces(call: Call): Promise<Reply> {
    const type = typeOf(call.request);
    if (type !== PROTOBUF && type !== JSON_TYPE) throw new Malformed(`Send traces as ${PROTOBUF} or ${JSON_TYPE}.`);
    const spans = spansOf(
      type === PROTOBUF ? decodeRequest(await call.bytes()) : ((await call.exactJson("NaN")).value ?? {}),
    );
    const rejected = spans.length - (await ingestKnown(store, spans));
    if (rejected === 0) return type === PROTOBUF ? { status: 200, type } : json({});

    const errorMessage =
      `Dropped ${rejected} of ${spans.length} spans, whose agentlightning.rollout_id and agentlightning.attempt_id ` +
      "attributes are missing or name no attempt in this store.";
    log.warn(errorMessage);
    if (type === PROTOBUF) return { status: 200, type, body: encodePartialSuccess(rejected, errorMessage) };
    return json({ partialSuccess: { rejectedSpans: String(rejected), errorMessage } });
  }
  const notImplemented = () => ({ status: 501 });
  return {
    prefix: "/v1",
    routes: {
      "POST /traces": traces,
      "POST /metrics": notImplemented,
      "POST /logs": notImplemented,
      "POST /development/profiles": notImplemented,
    },
    refuse: ({ status, message }, request) =>
      typeOf(request) === JSON_TYPE || request.method === "GET"
        ? json({ message }, status)
        : { status, type: PROTOBUF, body: encodeStatus(message) },
  };
}

/** Stores the spans whose attempt exists, and returns how many those were. */
async function ingestKnown(store: Store, spans: (NewSpan | null)[]): Promise<number> {
  const byRollout = new Map<string, NewSpan[]>();
  for (const span of spans) {
    if (span) byRollout.get(span.rolloutId)?.push(span) ?? byRollout.set(span.rolloutId, [span]);
  }
  const attempts = await Promise.all([...byRollout.keys()].map((id) => store.listAttempts(id)));
  const counts = attempts.flat().map(async (attempt) => {
    const own = byRollout.get(attempt.rolloutId)?.filter(({ attemptId }) => attemptId === attempt.attemptId) ?? [];
    await ingest(store, attempt, own);
    return own.length;
  });
  return sum(await Promise.all(counts));
}
