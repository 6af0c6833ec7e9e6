import type { IncomingMessage, ServerResponse } from "node:http";
import { AglError, failureOf, isObject } from "@agl/types";
import { MAX_JSON_DEPTH, nestsDeeperThan } from "@agl/types/internal";
import { readJson, respell } from "@agl/utils";
import { readBytes } from "@agl/utils/http";

/** Several times the text of a million-token context. */
const MAX_BODY_MIB = 32;

export interface Body {
  body: Record<string, unknown>;
  /** A copy for `writeJson`, which gives every number all the digits that it was sent with. */
  asWritten(): Record<string, unknown>;
}

export async function readBody(request: IncomingMessage): Promise<Body> {
  const bytes = await readBytes(request, MAX_BODY_MIB, "Send a shorter prompt, or fewer or smaller images.");
  const text = new TextDecoder().decode(bytes);
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch (cause) {
    throw invalid(`is not JSON (${failureOf(cause).message})`);
  }
  if (!isObject(body)) throw invalid("must be a JSON object");
  if (nestsDeeperThan(body, MAX_JSON_DEPTH)) throw invalid(`nests more than ${MAX_JSON_DEPTH} levels deep`);
  const asWritten = () => {
    const { value, spelling } = readJson(text);
    return respell(value as Record<string, unknown>, spelling);
  };
  return { body, asWritten };
}

export function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

const invalid = (problem: string) => new AglError("AGL_INVALID_INPUT", `The request's body ${problem}.`);
