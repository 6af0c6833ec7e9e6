import { Console } from "node:console";
import { once } from "node:events";
import { format } from "node:util";
import type { Logger } from "@agl/types";
import { inert, Terminal } from "./display/terminal.js";

/** What every command is given: where to write, and when to stop. */
export class Session {
  readonly terminal = new Terminal(process.stderr);
  verbose = false;
  #json = false;

  constructor(readonly signal: AbortSignal) {}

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

  async close(): Promise<void> {
    this.terminal.clearStatus();
    const drained = [process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done)));
    await Promise.all(drained);
  }
}
