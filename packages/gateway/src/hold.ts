// Node's fetch gives up after 300 s without headers, or without a byte of the body, whatever timeout an SDK has set.
const HEADERS_AFTER_MS = 240_000;
const FILLER_EVERY_MS = 15_000;

/** What each kind of body can start with, any number of times, and still mean the same. */
const FILLERS = { "application/json": " ", "text/event-stream": ": waiting\n\n" };

/**
 * Answers with `body`, however long it takes. Headers wait as long as they can, since they fix the status.
 * After them the only way to report a failure is `hangUp`, which clients see as an error and not an empty reply.
 */
export function holdFor(
  body: Promise<string>,
  type: keyof typeof FILLERS,
  hangUp: (error: unknown) => void,
): Promise<Response> {
  const headers = { "content-type": type, "cache-control": "no-cache" };
  return new Promise((resolve, reject) => {
    const timer = setTimeout(
      () => resolve(new Response(padded(body, FILLERS[type], hangUp), { headers })),
      HEADERS_AFTER_MS,
    );
    body.then((text) => resolve(new Response(text, { headers })), reject).finally(() => clearTimeout(timer));
  });
}

function padded(body: Promise<string>, filler: string, hangUp: (error: unknown) => void): ReadableStream<Uint8Array> {
  let timer: NodeJS.Timeout;
  return new ReadableStream({
    start(stream) {
      const send = (text: string) => stream.enqueue(Buffer.from(text));
      send(filler);
      timer = setInterval(send, FILLER_EVERY_MS, filler);
      body
        .finally(() => clearInterval(timer))
        .then((text) => {
          send(text);
          stream.close();
        })
        .catch(hangUp);
    },
    cancel: () => clearInterval(timer),
  });
}
