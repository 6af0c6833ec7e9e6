import type { IncomingMessage, ServerResponse } from "node:http";
import { AglError, failureOf, isObject, MAX_JSON_DEPTH, nestsDeeperThan } from "@agl/types";

/** Several times the text of a million-token context. */
const MAX_BODY_MIB = 32;

export async function readBody(request: IncomingMessage): Promise<Record<string, unknown>> {
  const bytes = await readBytes(request);
  let body: unknown;
  try {
    body = JSON.parse(new TextDecoder().decode(bytes));
  } catch (cause) {
    throw invalid(`is not JSON (${failureOf(cause).message})`);
  }
  if (!isObject(body)) throw invalid("must be a JSON object");
  if (nestsDeeperThan(body, MAX_JSON_DEPTH)) throw invalid(`nests more than ${MAX_JSON_DEPTH} levels deep`);
  return body;
}

export function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

function readBytes(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let room = MAX_BODY_MIB * 2 ** 20;
    // The excess is read and dropped: a client that cannot finish sending never sees the refusal.
    request.on("data", (chunk: Buffer) => {
      room -= chunk.length;
      if (room >= 0) chunks.push(chunk);
    });
    request.on("end", () => {
      if (room >= 0) resolve(Buffer.concat(chunks));
      else reject(new AglError("AGL_TOO_LARGE", `The request is over ${MAX_BODY_MIB} MiB. Send a shorter prompt.`));
    });
    request.on("error", (cause) => reject(new AglError("AGL_CANCELLED", "The client stopped sending.", { cause })));
  });
}

const invalid = (problem: string) => new AglError("AGL_INVALID_INPUT", `The request's body ${problem}.`);
