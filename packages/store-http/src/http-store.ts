import { randomUUID } from "node:crypto";
import {
  AglError,
  type Image,
  isObject,
  type Logger,
  parseOptions,
  type Rollout,
  type Span,
  type Store,
} from "@agl/types";
import { joinCalls } from "@agl/types/internal";
import { z } from "zod";
import { MAX_BODY_BYTES, MAX_ITEMS } from "./limits.js";
import type { Method } from "./native.js";
import { SILENCE_MS, Transport } from "./transport.js";
import { splitToken, tokenSchema } from "./wire.js";

const optionsSchema = z.strictObject({
  url: z.url({ protocol: /^https?$/, error: "expected a URL such as http://127.0.0.1:4747" }),
  token: tokenSchema.optional().describe("Or end the URL with /t/<token>."),
  retrySeconds: z.number().min(0).default(60).describe("How long a call waits for a server that has gone away."),
  log: z.custom<Logger>(isObject, "expected a logger").optional().describe("Hears of each retry, at debug level."),
});
export type HttpStoreOptions = z.input<typeof optionsSchema>;

const POLL_MS = SILENCE_MS / 2;

const newId = (prefix: string) => `${prefix}-${randomUUID().replaceAll("-", "")}`;

/**
 * The store that `agl store` or `serveStore` serves. It chooses every id before it sends anything, so it can repeat a
 * call whose reply was lost, and carry on through a restart of the server.
 */
export function httpStore(options: HttpStoreOptions | string): Store {
  const settings = parseOptions("httpStore", optionsSchema, typeof options === "string" ? { url: options } : options);
  const { origin, pathname } = new URL(settings.url);
  const tokenAt = pathname.search(/\/t\/[^/]+\/*$/);
  const base = tokenAt < 0 ? pathname : pathname.slice(0, tokenAt);
  const { token: inUrl } = splitToken(pathname.slice(base.length));
  const transport = new Transport({
    url: `${origin}${base.replace(/\/+$/, "")}`,
    token: settings.token ?? parseOptions("httpStore: the token in `url`", tokenSchema.optional(), inUrl),
    retrySeconds: settings.retrySeconds,
    log: settings.log,
  });

  async function call<T>(method: Method, ...args: unknown[]): Promise<T> {
    const body = encode(args);
    return transport.call(method, () => body);
  }

  /** A list too large for one request goes in halves. */
  async function callInParts<T>(method: Method, items: unknown[]): Promise<T[]> {
    const body = encode([items]);
    const fits = items.length <= MAX_ITEMS && Buffer.byteLength(body) <= MAX_BODY_BYTES;
    if (fits || items.length < 2) return transport.call(method, () => body);
    const half = items.length >> 1;
    const first = await callInParts<T>(method, items.slice(0, half));
    return first.concat(await callInParts<T>(method, items.slice(half)));
  }

  /** A long wait is a series of short ones, so that a dead connection is noticed. */
  async function longPoll(method: Method, waitMs: number, args: (waitMs: number) => unknown[], signal?: AbortSignal) {
    const end = performance.now() + waitMs;
    for (;;) {
      let [sentAt, asked] = [0, 0];
      const body = () => {
        sentAt = performance.now();
        asked = Math.max(0, Math.min(end - sentAt, POLL_MS));
        return encode(args(asked));
      };
      const rollouts = await transport.call<Rollout[]>(method, body, waitMs > 0 || signal ? { signal } : undefined);
      const ranOut = asked === POLL_MS && performance.now() - sentAt > 0.9 * POLL_MS;
      // After an answer that came at the last moment, one more round returns the same at once.
      if (!ranOut) return rollouts;
    }
  }

  return {
    async enqueue(requests) {
      const named = requests.map((request) => ({ ...request, id: request.id ?? newId("ro") }));
      return callInParts("enqueue", named);
    },
    async claim({ signal, waitMs = 0, requestId = newId("rq"), ...rest } = {}) {
      return longPoll("claim", waitMs, (waitMs) => [{ ...rest, requestId, waitMs }], signal);
    },
    async wait(ids, { signal, waitMs = Number.POSITIVE_INFINITY, ...rest } = {}) {
      return longPoll("wait", waitMs, (waitMs) => [ids, { ...rest, waitMs }], signal);
    },
    heartbeat: (refs) => call("heartbeat", refs),
    updateAttempt: (ref, patch) => call("updateAttempt", ref, patch),
    updateRollout: (id, patch) => call("updateRollout", id, patch),
    listRollouts: (query) => call("listRollouts", query),
    listAttempts: (rolloutId) => call("listAttempts", rolloutId),
    async deleteRollouts(ids) {
      await call("deleteRollouts", ids);
    },
    appendSpans: (spans) => callInParts("appendSpans", spans),
    reserveSequence: (rolloutId) => call("reserveSequence", rolloutId),
    listSpans: (rolloutId, query) => call<Span[]>("listStoredSpans", rolloutId, query).then(joinCalls),
    listStoredSpans: (rolloutId, query) => call("listStoredSpans", rolloutId, query),
    // One at a time, since two may be more than a request or an answer holds.
    async putImages(rolloutId, images) {
      await Promise.all(images.map((image) => call("putImages", rolloutId, [image])));
    },
    async getImages(hashes) {
      return (await Promise.all([...new Set(hashes)].map((hash) => call<Image[]>("getImages", [hash])))).flat();
    },
    putResources: (resources, options) =>
      call("putResources", resources, { ...options, id: options?.id ?? newId("rs") }),
    listResources: (query) => call("listResources", query),
    updateWorker: (id, stats) => call("updateWorker", id, stats),
    listWorkers: () => call("listWorkers"),
    statistics: () => call("statistics"),
    close: async () => transport.close(),
  };
}

function encode(args: unknown[]): string {
  try {
    // An argument that was left out must not arrive as null.
    return JSON.stringify(args.slice(0, args.findLastIndex((arg) => arg !== undefined) + 1));
  } catch (cause) {
    const problem = `The store takes only what can be written as JSON (${(cause as Error).message}).`;
    throw new AglError("AGL_INVALID_INPUT", `${problem} Nothing was changed.`, { cause });
  }
}
