import { Console } from "node:console";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { setImmediate } from "node:timers/promises";
import { format } from "node:util";
import type { Logger } from "@agl/types";
import { inert, Terminal } from "./display/terminal.js";

/** What every command is given: where to write, and when to stop. */
export class Session {
  readonly terminal = new Terminal(process.stderr);
  verbose = false;
  #json = false;
  #lostOutput: Error | undefined;

  constructor(readonly signal: AbortSignal) {
    for (const stream of [process.stdout, process.stderr]) {
      if (!(stream instanceof Socket)) writeWhole(stream);
      // Neither failure may end hours of training. A closed pipe is its reader's choice, and no failure at all.
      stream.on("error", (error: NodeJS.ErrnoException) => {
        if (error.code !== "EPIPE") this.#lostOutput ??= error;
      });
    }
  }

  readonly log: Logger = {
    debug: (...parts) => this.verbose && this.terminal.print(format(...parts)),
    info: (...parts) => this.terminal.print(format(...parts), { to: this.#json ? process.stderr : process.stdout }),
    warn: (...parts) => this.terminal.print(format(...parts), { label: this.terminal.colors.yellow("Warning: ") }),
    error: (...parts) => this.terminal.print(format(...parts), { label: this.terminal.colors.red("Error: ") }),
  };

  /** Keeps stdout for the one JSON object, even from an agent that logs. */
  useJson(): void {
    this.#json = true;
    globalThis.console = new Console(process.stderr);
  }

  /** A command's outcome: `value` under `--json`, and otherwise `text`. */
  report(value: unknown, text: string): void {
    this.terminal.clearStatus();
    process.stdout.write(`${this.#json ? JSON.stringify(value) : inert(text)}\n`);
  }

  /** Resolves on Ctrl-C, for a command that serves until then. */
  async stopped(): Promise<void> {
    if (!this.signal.aborted) await once(this.signal, "abort");
  }

  /** Resolves to whether all output was written. */
  async close(): Promise<boolean> {
    this.terminal.clearStatus();
    const drained = [process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done)));
    await Promise.all(drained);
    await setImmediate(); // A stream reports an error after the write's callback.
    const lost = this.#lostOutput;
    if (lost) this.log.error(`Some output was not written (${lost.message}). Free some space, or send it elsewhere.`);
    return !lost;
  }
}

/** Node writes to a file once, and takes no notice when a disk that is filling up accepts only a part. */
function writeWhole(stream: NodeJS.WriteStream & { fd: number }): void {
  stream._write = (chunk, _encoding, done) => {
    try {
      writeFileSync(stream.fd, chunk);
    } catch (error) {
      return done(error as Error);
    }
    done();
  };
}
