import { setMaxListeners } from "node:events";
import http from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { type Abortable, AglError, isObject, type Logger } from "@agl/types";
import { Batcher } from "./batcher.js";
import type { Method } from "./native.js";
import { type Answer, NATIVE_PATH } from "./wire.js";

/** How long a request may be silent. A long poll asks to be held for less. */
export const SILENCE_MS = 45_000;
/** A store that has never answered is more likely a wrong address than a restart. */
const FIRST_CONTACT_SECONDS = 10;
const PASSING_STATUSES = [408, 429, 502, 503, 504];

interface Settings {
  /** Without the token, so that it can be shown. */
  url: string;
  token: string | undefined;
  retrySeconds: number;
  log: Logger | undefined;
}

/** Calls the server until it answers. Every body that it is given must be safe to send twice. */
export class Transport {
  readonly #client;
  readonly #agent;
  readonly #batcher = new Batcher((path, body) => this.#post(path, body));
  #hasAnswered = false;
  #closed = false;

  constructor(private readonly settings: Settings) {
    this.#client = settings.url.startsWith("https:") ? https : http;
    this.#agent = new this.#client.Agent({ keepAlive: true });
  }

  /** A call that may be held or aborted is a `poll`, and has a request to itself. */
  async call<T>(method: Method, body: () => string, poll?: Abortable): Promise<T> {
    const signal = poll?.signal;
    const { url, retrySeconds, log } = this.settings;
    if (signal) setMaxListeners(0, signal);
    let failingSince: number | undefined;
    for (let tries = 0; ; tries++) {
      this.#throwIfStopped(signal);
      const sent = poll ? this.#post(method, body(), signal) : this.#batcher.send(method, body());
      const reply = await sent.then(unlessPassing).catch((error: Error) => error);
      if (!(reply instanceof Error)) return this.#read(reply);

      this.#throwIfStopped(signal);
      failingSince ??= Date.now();
      const patience = this.#hasAnswered ? retrySeconds : Math.min(retrySeconds, FIRST_CONTACT_SECONDS);
      const reason = reply.message || (reply as NodeJS.ErrnoException).code;
      if (Date.now() - failingSince >= patience * 1000) {
        const problem = `The store at ${url} has not answered for ${patience} s (${reason}).`;
        throw new AglError("AGL_UNAVAILABLE", `${problem} Check that \`agl store\` runs there.`, { cause: reply });
      }
      log?.debug(`Calling ${method} on the store at ${url} again (${reason}).`);
      await sleep(Math.min(10 * 2 ** tries, 500) * (0.5 + Math.random() / 2));
    }
  }

  close(): void {
    this.#closed = true;
    this.#agent.destroy();
  }

  #throwIfStopped(signal?: AbortSignal): void {
    signal?.throwIfAborted();
    if (this.#closed) throw new AglError("AGL_UNAVAILABLE", "The store is closed. Create another to go on.");
  }

  /** Node's `fetch` would take several times as long over each call. */
  async #post(path: string, body: string, signal?: AbortSignal): Promise<Answer> {
    this.#throwIfStopped();
    const { url, token } = this.settings;
    const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
    const options = { method: "POST", headers, agent: this.#agent, timeout: SILENCE_MS, signal };
    return new Promise((resolve, reject) => {
      const request = this.#client.request(`${url}${NATIVE_PATH}/${path}`, options, (response) => {
        const status = response.statusCode ?? 0;
        const chunks: Buffer[] = [];
        response.on("data", (chunk) => chunks.push(chunk)).on("error", reject);
        response.on("end", () => resolve({ ...parseReply(Buffer.concat(chunks)), status }));
      });
      request.on("timeout", () => request.destroy(new Error("timed out")));
      request.on("error", reject).end(body);
    });
  }

  #read<T>({ status, result, error }: Answer): T {
    if (error && String(error.code).startsWith("AGL_")) throw new AglError(error.code, error.message);
    if (status !== 200 || result === undefined) {
      const problem = `${this.settings.url} answered with HTTP ${status}, and not as an AGL store does.`;
      throw new AglError("AGL_UNAVAILABLE", `${problem} Give the URL that \`agl store\` printed.`);
    }
    this.#hasAnswered = true;
    return result as T;
  }
}

function unlessPassing(answer: Answer): Answer {
  if (PASSING_STATUSES.includes(answer.status)) throw new Error(answer.error?.message ?? `HTTP ${answer.status}`);
  return answer;
}

function parseReply(body: Buffer): Omit<Answer, "status"> {
  try {
    const reply: unknown = JSON.parse(body.toString());
    return isObject(reply) ? reply : {};
  } catch {
    return {};
  }
}
