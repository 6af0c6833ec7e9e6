import { setMaxListeners } from "node:events";
import http from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { AglError, isObject, type Logger } from "@agl/types";
import type { Method } from "./native.js";
import { NATIVE_PATH } from "./wire.js";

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
  #hasAnswered = false;
  #closed = false;

  constructor(private readonly settings: Settings) {
    this.#client = settings.url.startsWith("https:") ? https : http;
    this.#agent = new this.#client.Agent({ keepAlive: true });
  }

  async call<T>(method: Method, body: () => string, signal?: AbortSignal): Promise<T> {
    const { url, retrySeconds, log } = this.settings;
    if (signal) setMaxListeners(0, signal);
    let failingSince: number | undefined;
    for (let tries = 0; ; tries++) {
      this.#throwIfStopped(signal);
      const reply = await this.#post(method, body(), signal).catch((error: Error) => error);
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

  /** Rejects with whatever is worth another try. Node's `fetch` would take several times as long over each call. */
  #post(method: Method, body: string, signal?: AbortSignal): Promise<{ status: number; text: string }> {
    const { url, token } = this.settings;
    const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
    const options = { method: "POST", headers, agent: this.#agent, timeout: SILENCE_MS, signal };
    return new Promise((resolve, reject) => {
      const request = this.#client.request(`${url}${NATIVE_PATH}/${method}`, options, (response) => {
        const status = response.statusCode ?? 0;
        const chunks: Buffer[] = [];
        response.on("data", (chunk) => chunks.push(chunk)).on("error", reject);
        response.on("end", () => {
          if (PASSING_STATUSES.includes(status)) reject(new Error(`HTTP ${status}`));
          else resolve({ status, text: Buffer.concat(chunks).toString() });
        });
      });
      request.on("timeout", () => request.destroy(new Error("timed out")));
      request.on("error", reject).end(body);
    });
  }

  #read<T>({ status, text }: { status: number; text: string }): T {
    const { result, error } = parseReply(text);
    if (error && String(error.code).startsWith("AGL_")) throw new AglError(error.code, error.message);
    if (status !== 200 || result === undefined) {
      const problem = `${this.settings.url} answered with HTTP ${status}, and not as an AGL store does.`;
      throw new AglError("AGL_UNAVAILABLE", `${problem} Give the URL that \`agl store\` printed.`);
    }
    this.#hasAnswered = true;
    return result as T;
  }
}

function parseReply(text: string): { result?: unknown; error?: Pick<AglError, "code" | "message"> } {
  try {
    const reply: unknown = JSON.parse(text);
    return isObject(reply) ? reply : {};
  } catch {
    return {};
  }
}
