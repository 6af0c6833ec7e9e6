import { writeSync } from "node:fs";
import { createRequire } from "node:module";
import { workerData } from "node:worker_threads";
import type { Watch } from "./watch-thread.js";

/** How long the main thread may be silent after a signal, or past a rollout's time limit. */
const GRACE_SECONDS = 3;

const { ticks, rollouts, tickSeconds, timeoutSeconds } = workerData as Watch;
let signalled = false;
let lastTick = 0;
// Counted in this thread's own ticks, so that neither a laptop's sleep nor Ctrl-Z looks like a loop.
let silentSeconds = 0;

// Node has no public way for a worker to hear a signal. This is how its main thread is made to.
process.on("newListener", createRequire(import.meta.url)("internal/process/signal").startListeningIfSignal);
for (const name of ["SIGINT", "SIGTERM"]) {
  process.on(name, () => {
    signalled = true;
  });
}

setInterval(() => {
  const tick = Atomics.load(ticks, 0);
  silentSeconds = tick === lastTick ? silentSeconds + tickSeconds : 0;
  lastTick = tick;
  const isOverdue = Atomics.load(rollouts, 0) > 0 && silentSeconds > timeoutSeconds + GRACE_SECONDS;
  if (isOverdue || (signalled && silentSeconds > GRACE_SECONDS)) end();
}, 1000 * tickSeconds);

function end(): void {
  const problem = `Code has run for ${Math.floor(silentSeconds)} s without awaiting, so the process is being killed.`;
  const remedy = "Run an agent that may loop through commandAgent, which can stop it. --resume continues a run.";
  try {
    writeSync(2, `\nError: ${problem} ${remedy}\n`); // A worker's console goes through the main thread.
  } finally {
    process.kill(process.pid, "SIGKILL");
  }
}
