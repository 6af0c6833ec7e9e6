import type { ServerResponse } from "node:http";

// Node's fetch gives up after 300 s without headers, or without a byte of the body, whatever timeout an SDK has set.
const HEADERS_AFTER_MS = 240_000;
const FILLER_EVERY_MS = 15_000;

/** What each kind of body can start with, any number of times, and still mean the same. */
const FILLERS = { "application/json": " ", "text/event-stream": ": waiting\n\n" };

/** Answers with `body`, however long it takes. Headers wait as long as they can, since they fix the status. */
export async function holdFor(body: Promise<string>, type: keyof typeof FILLERS, response: ServerResponse) {
  function fill(): void {
    response.write(FILLERS[type]);
    timer = setTimeout(fill, FILLER_EVERY_MS);
  }
  let timer = setTimeout(fill, HEADERS_AFTER_MS);
  response.setHeader("content-type", type).setHeader("cache-control", "no-cache");
  response.end(await body.finally(() => clearTimeout(timer)));
}
