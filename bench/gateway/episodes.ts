// What one episode costs as it grows. The agent is a process of its own, so all the CPU time here is AGL's.
import { fork } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { join } from "node:path";
import { bindLlm, startGateway } from "@agl/gateway";
import { sqliteStore } from "@agl/store-sqlite";
import { readCall, type Sampler } from "@agl/types";
import { row, table } from "../harness.js";

const [SHORT, LONG] = [20, 200];
/** Of each length, in each round. */
const CALLS = 400;
const ROUNDS = 5;

type Round = Record<"short" | "long", { tokens: number; ms: number; kB: number }>;

export async function episodes(model: Sampler, folder: string): Promise<void> {
  const agent = fork(new URL("agent.ts", import.meta.url), { execArgv: ["--import", "jiti/register"] });
  await once(agent, "message");

  /** An episode's share of the CPU time and of the file, until its calls, and its last prompt, have been read back. */
  async function measure(turns: number) {
    const path = join(folder, `${crypto.randomUUID()}.sqlite`);
    const store = sqliteStore(path);
    const gateway = await startGateway({ store, model, log: console });
    const count = CALLS / turns;
    const rollouts = await store.enqueue(Array(count).fill({ input: null, start: {}, sampling: { seed: 1 } }));
    let tokens = 0;
    const start = process.cpuUsage();
    for (const { id, attempt } of rollouts) {
      if (!attempt) throw new Error("The store started no attempt.");
      agent.send({ llm: bindLlm(gateway.resource, attempt), turns });
      await once(agent, "message");
      gateway.release(id);
      const calls = (await store.listSpans(id)).map(readCall);
      if (calls.length !== turns) throw new Error(`${turns} calls left ${calls.length} records.`);
      tokens = calls.at(-1)?.prompt?.length ?? 0;
    }
    const { user, system } = process.cpuUsage(start);
    await gateway.close();
    await store.close();
    return { tokens, ms: (user + system) / 1000 / count, kB: statSync(path).size / 1000 / count };
  }

  // The lengths take turns, so that a busy machine slows them alike. The first two rounds warm up.
  const rounds: Round[] = [];
  for (let round = -2; round < ROUNDS; round++) {
    const both = { short: await measure(SHORT), long: await measure(LONG) };
    if (round >= 0) rounds.push(both);
  }
  agent.disconnect();

  const ratioOf = ({ short, long }: Round) => long.ms / short.ms;
  const { short, long } = rounds.sort((a, b) => ratioOf(a) - ratioOf(b))[ROUNDS >> 1] as Round;
  table("Turns", "Last prompt, tokens", "CPU time, ms", "Store, kB");
  row(SHORT, short.tokens, short.ms, short.kB);
  row(LONG, long.tokens, long.ms, long.kB);
  row("Ratio", long.tokens / short.tokens, long.ms / short.ms, long.kB / short.kB);
}
