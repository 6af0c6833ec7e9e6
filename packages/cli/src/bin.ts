import { AglError, failureOf } from "@agl/types";
import { CommanderError } from "commander";
import { createProgram } from "./program.js";
import { Session } from "./session.js";

const BAD_INPUT = ["INVALID_OPTION", "INVALID_INPUT", "NOT_FOUND", "UNSUPPORTED", "CONFLICT", "UNAUTHORIZED"];
const SIGNAL_EXITS = { SIGINT: 130, SIGTERM: 143 };
/** npm passes a terminal's Ctrl-C on to its script, so one press arrives twice. */
const ECHO_MS = 500;
/** Longer than a program of `commandAgent` has to obey SIGTERM. */
const LINGER_MS = 1500;

const stop = new AbortController();
const session = new Session(stop.signal);
let interruption: { exitCode: number; time: number } | undefined;

for (const [name, exitCode] of Object.entries(SIGNAL_EXITS)) {
  process.on(name, () => {
    // A second press does not wait. The signal's default action is safe even while the engine is in native code.
    if (interruption && performance.now() - interruption.time > ECHO_MS) {
      process.removeAllListeners(name).kill(process.pid, name);
    }
    interruption ??= { exitCode, time: performance.now() };
    stop.abort(new AglError("AGL_CANCELLED", "Stopped."));
  });
}
// A promise that an agent forgot to await must not end hours of training.
process.on("unhandledRejection", (error) => {
  if (!stop.signal.aborted)
    session.log.warn(`A promise was rejected and nothing awaited it: ${failureOf(error).message}`);
});

// The config's code, its hooks and its reward functions can all end the process, or set the status that it ends with.
let status: number | undefined;
process.on("exit", (code) => {
  if (status === undefined && !interruption && code === 0) {
    session.log.error("process.exit() was called before the command had finished. Remove it from the config's code.");
  }
  process.exitCode = status ?? interruption?.exitCode ?? (code || 1);
});

function explain(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (interruption) return interruption.exitCode;
  if (!AglError.is(error)) {
    session.log.error(error); // A bug, here or in the config's own code, so the stack is the useful part.
    return 1;
  }
  session.log.error(error.message);
  session.log.debug(error);
  return BAD_INPUT.includes(error.code.slice("AGL_".length)) ? 2 : 1;
}

const outcome = await createProgram(session)
  .parseAsync()
  .then(() => 0, explain);
const isWritten = await session.close();
status = outcome || (isWritten ? 0 : 1);
// Only a process that ends by itself has SQLite remove its side files. But an agent that hung may hold a timer.
setTimeout(() => process.exit(), LINGER_MS).unref();
