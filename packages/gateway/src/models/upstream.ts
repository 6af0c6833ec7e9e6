import { setTimeout as sleep } from "node:timers/promises";
import { AglError, failureOf, isObject, type Logger } from "@agl/types";
import { writeJson } from "@agl/utils";
import { parseJson } from "../json.js";

const TRIES = 6;
const FIRST_WAIT_MS = 500;
/** A server that asks for longer than this is out of quota, and waiting would only look like a hang. */
const MAX_WAIT_MS = 120_000;
const QUOTED_LENGTH = 500;

/** One try. Status 0 means that no answer came, and `text` then says why. */
interface Outcome {
  status: number;
  text: string;
  retryAfterMs?: number;
}

/** Posts JSON to a hosted model, with retries. No error that it throws holds the key. */
export function createUpstream({ baseURL, apiKey }: { baseURL: string; apiKey?: string }, log: Logger) {
  const { origin } = new URL(baseURL);

  function describe({ status, text }: Outcome): string {
    const body = parseJson(text);
    const said = isObject(body) && isObject(body.error) ? String(body.error.message) : text;
    const quoted = (apiKey ? said.replaceAll(apiKey, "[key]") : said).slice(0, QUOTED_LENGTH);
    return `The hosted model at ${origin} ${status ? `answered ${status}` : "cannot be reached"} (${quoted}).`;
  }

  return async (route: string, request: object, signal: AbortSignal): Promise<unknown> => {
    const url = new URL(baseURL);
    url.pathname = url.pathname.replace(/\/*$/, route);
    const onRetry = (outcome: Outcome, waitMs: number) =>
      log.debug(`${describe(outcome)} Trying again in ${(waitMs / 1000).toFixed(1)} s.`);
    const outcome = await postWithRetries(url, request, { apiKey, signal, onRetry });
    if (outcome.status >= 200 && outcome.status < 300) return parseJson(outcome.text);
    throw refusal(outcome, describe(outcome));
  };
}

interface Posting {
  apiKey?: string;
  signal: AbortSignal;
  onRetry?(outcome: Outcome, waitMs: number): void;
}

/** The outcome of the last try, whatever it was. */
export async function postWithRetries(url: URL, request: object, { apiKey, signal, onRetry }: Posting) {
  const headers = { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
  const init = { method: "POST", headers, body: writeJson(request), signal };
  for (let retries = 0; ; retries++) {
    const outcome = await send(url, init);
    // The jitter keeps rollouts that were refused together from returning together.
    const waitMs = outcome.retryAfterMs ?? FIRST_WAIT_MS * 2 ** retries * (0.75 + Math.random() / 2);
    if (!isPassing(outcome) || retries + 1 === TRIES || waitMs > MAX_WAIT_MS) return { ...outcome, retries };
    onRetry?.(outcome, waitMs);
    await sleep(waitMs, undefined, { signal });
  }
}

async function send(url: URL, init: RequestInit): Promise<Outcome> {
  try {
    const response = await fetch(url, init);
    return { status: response.status, text: await response.text(), retryAfterMs: retryAfter(response.headers) };
  } catch (error) {
    init.signal?.throwIfAborted();
    return { status: 0, text: failureOf((error as Error).cause ?? error).message };
  }
}

function isPassing({ status }: Outcome): boolean {
  return [0, 408, 409, 429].includes(status) || status >= 500;
}

/** `Retry-After` holds seconds or a date. */
function retryAfter(headers: Headers): number | undefined {
  const after = headers.get("retry-after") ?? "";
  const readings = [
    Number.parseFloat(headers.get("retry-after-ms") ?? ""),
    Number.parseFloat(after) * 1000,
    Date.parse(after) - Date.now(),
  ];
  const ms = readings.find(Number.isFinite);
  return ms === undefined ? undefined : Math.max(0, ms);
}

function refusal(outcome: Outcome, problem: string): AglError {
  const { status, text } = outcome;
  if (status === 429) return new AglError("AGL_UPSTREAM", `${problem} Lower \`concurrency\`, or check your quota.`);
  if (isPassing(outcome)) return new AglError("AGL_UPSTREAM", `${problem} Check \`baseURL\`, or try again later.`);
  if (status === 401 || status === 403) return new AglError("AGL_UNAUTHORIZED", `${problem} Check its \`apiKey\`.`);
  if (status === 404) return new AglError("AGL_NOT_FOUND", `${problem} Check its \`baseURL\` and \`model\`.`);
  return badRequest(text, problem);
}

/** For a server that said `text` of a request that it will never accept. */
export function badRequest(text: string, problem: string): AglError {
  const overflowed = /context[ _](length|window|size)|prompt is too long/i.test(text);
  return new AglError(overflowed ? "AGL_CONTEXT_LENGTH" : "AGL_INVALID_INPUT", problem);
}
