import type { Answer } from "./wire.js";

/** Few enough that the server starts on one request while this process prepares the next. */
const CALLS_PER_REQUEST = 8;
/** Past this, a request's fixed cost no longer matters. */
const SMALL_BODY = 64 * 1024;

interface Waiting {
  method: string;
  body: string;
  resolve(answer: Promise<Answer>): void;
}

/** Sends the small calls of one turn of the event loop together, since a request costs more than most calls do. */
export class Batcher {
  readonly #waiting: Waiting[] = [];

  constructor(private readonly post: (path: string, body: string) => Promise<Answer>) {}

  send(method: string, body: string): Promise<Answer> {
    if (body.length > SMALL_BODY) return this.post(method, body);
    return new Promise((resolve) => {
      const count = this.#waiting.push({ method, body, resolve });
      if (count === CALLS_PER_REQUEST) this.#flush();
      else if (count === 1) setImmediate(() => this.#flush());
    });
  }

  #flush(): void {
    const calls = this.#waiting.splice(0);
    const pairs = calls.map(({ method, body }) => `["${method}",${body}]`);
    const together = calls.length > 1 ? this.post("batch", `[${pairs}]`) : undefined;
    for (const [index, { method, body, resolve }] of calls.entries()) {
      const alone = () => this.post(method, body);
      // One call past a limit gets the whole request refused. Sent apart, each gets the answer that is its own.
      resolve(together?.then(({ result }) => (Array.isArray(result) ? result[index] : alone())) ?? alone());
    }
  }
}
