import { redact } from "@agl/types/internal";
import picocolors from "picocolors";

const ERASE_LINE = "\r\x1b[2K";

/** Lines that scroll, above one status line that is redrawn in place. Off a terminal there are only the lines. */
export class Terminal {
  readonly isLive: boolean;
  readonly colors: ReturnType<typeof picocolors.createColors>;
  #status = "";

  constructor(private readonly stream: NodeJS.WriteStream) {
    this.isLive = Boolean(stream.isTTY) && process.env.TERM !== "dumb";
    this.colors = picocolors.createColors(this.isLive && stream.hasColors());
  }

  /** Only `label` may carry escape codes. */
  print(text: string, { label = "", to = this.stream }: { label?: string; to?: NodeJS.WriteStream } = {}): void {
    if (this.#status) this.stream.write(ERASE_LINE);
    to.write(`${label}${inert(redact(text))}\n`);
    if (this.#status) this.stream.write(this.#status);
  }

  setStatus(text: string): void {
    if (!this.isLive) return;
    // A line that wrapped could not be erased.
    const fitted = inert(text).slice(0, (this.stream.columns || 80) - 1);
    this.#status = fitted.replace(/━+/, this.colors.cyan).replace(/─+/, this.colors.dim);
    this.stream.write(ERASE_LINE + this.#status);
  }

  clearStatus(): void {
    if (this.#status) this.stream.write(ERASE_LINE);
    this.#status = "";
  }
}

/** A task's or a model's text must not be able to drive the terminal. */
export const inert = (text: string) => text.replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");
