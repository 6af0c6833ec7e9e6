import type { IncomingMessage, ServerResponse } from "node:http";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { AglError, type ErrorCode, type Logger } from "@agl/types";
import { type Exact, parseOrRefuse, readJson, writeJson } from "@agl/utils";
import { readBytes } from "@agl/utils/http";
import { roundedInteger } from "@agl/utils/internal";
import type { z } from "zod";
import { excessIn, MAX_BODY_BYTES, MAX_BODY_MIB } from "./limits.js";

export interface Reply {
  status: number;
  type?: string;
  body?: string | Uint8Array;
}

export type Handler = (call: Call) => Reply | Promise<Reply>;

/** One of the dialects that the server speaks, each under a path of its own. */
export interface Protocol {
  prefix: string;
  /** By method and path, as in `"GET /rollouts/:id"`. The first that matches is used. */
  routes: Record<string, Handler>;
  refuse(error: HttpError, request: IncomingMessage): Reply;
}

export function json(value: unknown, status = 200): Reply {
  return { status, type: "application/json", body: writeJson(value ?? null) };
}

export class HttpError extends AglError {
  constructor(
    readonly status: number,
    code: ErrorCode,
    message: string,
  ) {
    super(code, message);
  }
}

/** A body that cannot be read, or that has the wrong shape at `path`. */
export class Malformed extends HttpError {
  constructor(
    message: string,
    readonly path: PropertyKey[] = [],
  ) {
    super(400, "AGL_INVALID_INPUT", message);
  }
}

const STATUS_OF: Record<string, number> = {
  AGL_INVALID_INPUT: 400,
  AGL_NOT_FOUND: 404,
  AGL_CONFLICT: 409,
  AGL_TOO_LARGE: 413,
  AGL_UNAVAILABLE: 503,
  AGL_STORAGE: 507,
};

/** Only messages written for a caller leave the server. The cause of its own failures goes to its log. */
export function refusalOf(error: unknown, what: string, { socket }: IncomingMessage, log: Logger): HttpError {
  if (error instanceof HttpError) return error;
  const refusal = AglError.is(error)
    ? new HttpError(STATUS_OF[error.code] ?? 500, error.code, error.message)
    : new HttpError(500, "AGL_INTERNAL", "The store failed. The server's log has the cause.");
  if (refusal.status >= 500 && !socket.destroyed)
    log.error(`${what} failed:`, AglError.is(error) ? error.message : error);
  return refusal;
}

export function parse<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  return parseOrRefuse(schema, body, (problem, path) => new Malformed(problem, path));
}

const SEND_LESS = "Send less at a time.";

/** One request, as a handler sees it. */
export class Call {
  #hangUp: AbortSignal | undefined;

  constructor(
    readonly request: IncomingMessage,
    private readonly response: ServerResponse,
    private readonly params: Record<string, string>,
    private readonly search: string,
  ) {}

  param(name: string): string {
    return this.params[name] ?? "";
  }

  query(): URLSearchParams {
    return new URLSearchParams(this.search);
  }

  /** Aborts when the caller hangs up, so that a long poll claims nothing for one who has gone. */
  hangUp(): AbortSignal {
    if (this.#hangUp) return this.#hangUp;
    const controller = new AbortController();
    this.#hangUp = controller.signal;
    const abort = () => controller.abort(new HttpError(499, "AGL_CANCELLED", "The caller hung up."));
    if (this.request.socket.destroyed) abort();
    this.response.once("close", () => this.response.writableEnded || abort());
    return controller.signal;
  }

  async bytes(): Promise<Buffer> {
    const encoding = this.request.headers["content-encoding"] ?? "identity";
    if (encoding !== "identity" && encoding !== "gzip") {
      throw new HttpError(415, "AGL_INVALID_INPUT", "Send the body plain, or with gzip.");
    }
    const body = await readBytes(this.request, MAX_BODY_MIB, SEND_LESS);
    if (encoding === "identity") return body;
    return promisify(gunzip)(body, { maxOutputLength: MAX_BODY_BYTES }).catch((error) => {
      if (error.code !== "ERR_BUFFER_TOO_LARGE") throw new Malformed("The body is not valid gzip.");
      throw new AglError("AGL_TOO_LARGE", `Unpacked, the request is over ${MAX_BODY_MIB} MiB. ${SEND_LESS}`);
    });
  }

  /** What JavaScript sent. Undefined for an empty body. */
  async json(): Promise<unknown> {
    const text = await this.#jsonText();
    const rounded = roundedInteger(text);
    if (rounded) throw new Malformed(`The number ${rounded.slice(0, 40)} would lose digits. Send it as a string.`);
    return parsed(text, JSON.parse, ", in which NaN and Infinity have no place either");
  }

  /** What another language sent, with all that a JavaScript value would lose. */
  async exactJson(nan?: "NaN"): Promise<Exact> {
    return parsed(await this.#jsonText(), (text) => readJson(text, nan)) ?? { value: undefined };
  }

  async #jsonText(): Promise<string> {
    const bytes = await this.bytes();
    const excess = excessIn(bytes);
    if (excess) throw new Malformed(`The body ${excess}`);
    return bytes.toString();
  }
}

function parsed<T>(text: string, read: (text: string) => T, hint = ""): T | undefined {
  try {
    return text === "" ? undefined : read(text);
  } catch (error) {
    if (AglError.is(error)) throw error;
    throw new Malformed(`The body is not valid JSON${hint}.`);
  }
}
