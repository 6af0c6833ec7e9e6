// A runner that prints a line for each span once the store has acknowledged it.
import { writeSync } from "node:fs";
import { Runner } from "@agl/core";
import { httpStore } from "@agl/store-http";

async function agent(task, { observe, rollout: { id, attempt } }) {
  for (const turn of ["first", "second"]) {
    await observe(turn);
    writeSync(1, `${id} ${attempt.attemptId} ${turn}\n`);
  }
  return task;
}

// The test holds stdin open, so this process cannot outlive it.
process.stdin.on("end", () => process.exit()).resume();
const logger = { debug() {}, info() {}, warn() {}, error: console.error };
await new Runner({ agent, store: httpStore(process.argv[2]), concurrency: 8, leaseSeconds: 2, logger }).run();
