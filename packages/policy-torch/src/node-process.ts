import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import type { Logger } from "@agl/types";
import { killTree, ownGroup } from "@agl/utils";

/** This path leads to the folder from src/ and from dist/ alike. */
export const inPython = (file: string) => fileURLToPath(new URL(`../python/${file}`, import.meta.url));

const KEPT_LINES = 12;
/** A large worker takes a while to give its memory back. */
const EXIT_WAIT_MS = 30_000;

/** launch.py on one node, or the command that runs it there. */
export class NodeProcess {
  /** Resolves once the process and the workers that share its pipes have gone. */
  readonly gone: Promise<void>;
  /** Why it could not start, if it could not. */
  failure: NodeJS.ErrnoException | undefined;
  readonly #child: ChildProcessWithoutNullStreams;
  #lines: string[] = [];

  constructor(
    readonly command: string[],
    order: object,
    log: Logger,
  ) {
    const [program = "", ...args] = command;
    // In a group of its own, a terminal's Ctrl-C reaches only the trainer, which then stops in order.
    const child = spawn(program, [...args, inPython("launch.py")], ownGroup());
    this.#child = child.on("error", (error) => {
      this.failure = error;
    });
    this.gone = new Promise((resolve) => child.once("close", () => resolve()));
    child.stdin.on("error", () => {}).end(`${JSON.stringify(order)}\n`);
    child.unref();
    for (const pipe of [child.stdout, child.stderr]) {
      (pipe as Socket).unref();
      createInterface(pipe).on("line", (line) => {
        log.debug(line);
        if (line.trim()) this.#lines = [...this.#lines, line.slice(0, 500)].slice(-KEPT_LINES);
      });
    }
  }

  get lastOutput(): string {
    return this.#lines.join("\n");
  }

  /** The workers hold nothing that is not in a checkpoint, and die with their torchrun. */
  async kill(): Promise<void> {
    killTree(this.#child, "SIGKILL");
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, EXIT_WAIT_MS);
      void this.gone.then(resolve).then(() => clearTimeout(timer));
    });
  }
}
