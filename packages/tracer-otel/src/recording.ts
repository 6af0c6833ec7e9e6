import { setImmediate } from "node:timers/promises";
import { AglError, type AttemptRef, failureOf, type Logger, type NewSpan } from "@agl/types";
import { type Context, context, createContextKey, ROOT_CONTEXT, type Tracer } from "@opentelemetry/api";

const BATCH_SIZE = 100;
const MAX_WAITING = 100_000;
const WRITE_TIMEOUT_SECONDS = 10;

const RECORDING = createContextKey("AGL recording");
/** Under this context, OpenTelemetry's SDK starts no spans; the key's text is the SDK's. */
const UNTRACED = ROOT_CONTEXT.setValue(createContextKey("OpenTelemetry SDK Context Key SUPPRESS_TRACING"), true);

/** The recording that `parent` belongs to. A span that asks for a new root still belongs to the running attempt. */
export function activeRecording(parent: Context = context.active()): Recording | undefined {
  return (parent.getValue(RECORDING) ?? context.active().getValue(RECORDING)) as Recording | undefined;
}

/** One attempt's spans on their way to its sink: in order, in batches, and one write at a time. */
export class Recording {
  readonly #waiting: NewSpan[] = [];
  #writing: Promise<void> | undefined;
  #finished = false;
  #lost = 0;
  #firstFault = "";

  constructor(
    readonly ref: AttemptRef,
    /** Starts the spans that AGL itself makes, so that a user's provider sees them too. */
    readonly tracer: Tracer,
    private readonly sink: (spans: NewSpan[]) => Promise<unknown>,
    private readonly log: Logger,
  ) {}

  during<T>(work: () => T): T {
    return context.with(context.active().setValue(RECORDING, this), work);
  }

  /** Returns at once and never calls the sink itself, so it is safe anywhere, even inside a write. */
  add(span: NewSpan): void {
    if (this.#finished) {
      this.log.debug(
        `[Rollout ${this.ref.rolloutId}] The span "${span.name}" ended after its attempt, and is not stored.`,
      );
    } else if (this.#waiting.length >= MAX_WAITING) {
      this.#lose(1, `more than ${MAX_WAITING} were waiting to be written`);
    } else {
      this.#waiting.push(span);
      this.#writing ??= context.with(UNTRACED, () => this.#writeAll());
    }
  }

  async finish(): Promise<void> {
    while (this.#writing) await this.#writing;
    this.#finished = true;
    if (this.#lost === 0) return;
    const problem = `${this.#lost} span(s) were not stored: ${this.#firstFault}.`;
    this.log.warn(
      `[Rollout ${this.ref.rolloutId}] ${problem} Model calls, \`ctx.reward\` and returned rewards are stored apart.`,
    );
  }

  async #writeAll(): Promise<void> {
    await setImmediate();
    while (this.#waiting.length > 0) {
      const batch = this.#waiting.splice(0, BATCH_SIZE);
      try {
        await withDeadline(() => this.sink(batch));
      } catch (error) {
        // A store that hangs would cost the attempt the whole time limit again for every batch behind this one.
        const abandoned = AglError.is(error, "AGL_TIMEOUT") ? this.#waiting.splice(0).length : 0;
        this.#lose(batch.length + abandoned, failureOf(error).message.replace(/\.$/, ""));
      }
    }
    this.#writing = undefined;
  }

  #lose(count: number, fault: string): void {
    this.#lost += count;
    this.#firstFault ||= fault;
  }
}

async function withDeadline(write: () => Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise((_, reject) => {
    const expire = () => reject(new AglError("AGL_TIMEOUT", `the store did not answer in ${WRITE_TIMEOUT_SECONDS} s`));
    timer = setTimeout(expire, WRITE_TIMEOUT_SECONDS * 1000);
  });
  try {
    await Promise.race([write(), deadline]);
  } finally {
    clearTimeout(timer);
  }
}
