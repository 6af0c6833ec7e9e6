// What `agl serve --record` costs: the time that it adds to a call, and its memory as the calls go by.
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { serveModel } from "@agl/gateway";
import { createRecorder, readEpisodes } from "@agl/recording";
import type { Sampler } from "@agl/types";
import { median, quantile, row, table } from "../harness.js";
import { opening, post, toolResult, tools } from "./workload.js";

const WORKLOADS = [
  { name: "One question", turns: 1 },
  { name: "A tool loop of 10 turns", turns: 10 },
];
const [WARM_UP_CALLS, TIMED_CALLS] = [200, 1000];
/** Of the long run: the turns of each episode, and how many times memory is read. */
const [TURNS, READINGS] = [2, 5];

/** Episodes have no header, so every call after the first has to be found by its history. */
async function* episode(url: string, turns: number) {
  const messages = opening();
  for (let turn = 0; turn < turns; turn++) {
    const start = performance.now();
    const { choices } = await post(`${url}/v1/chat/completions`, { messages, tools });
    yield performance.now() - start;
    messages.push(choices[0].message, toolResult());
  }
}

export async function recording(model: Sampler, folder: string): Promise<void> {
  const recorder = createRecorder(join(folder, "timed"));
  const [plain, recorded] = [await serveModel(model), await serveModel(model, { recorder })];
  table("Workload", "Not recorded, median", "Recorded, median", "Added, median", "Added, 95th percentile");
  for (const { name, turns } of WORKLOADS) {
    // The servers take turns, so that a busy machine slows them alike.
    const pairs: { without: number; recorded: number }[] = [];
    while (pairs.length < WARM_UP_CALLS + TIMED_CALLS) {
      const other = episode(plain.url, turns);
      for await (const ms of episode(recorded.url, turns)) {
        pairs.push({ recorded: ms, without: (await other.next()).value ?? Number.NaN });
      }
    }
    const timed = pairs.slice(WARM_UP_CALLS);
    const added = timed.map(({ without, recorded }) => recorded - without);
    const medians = [timed.map(({ without }) => without), timed.map(({ recorded }) => recorded), added].map(median);
    row(name, ...[...medians, quantile(added, 0.95)].map((time) => `${time.toFixed(2)} ms`));
  }
  await Promise.all([plain.close(), recorded.close()]);
  await recorder.close();
}

/** The users are a process of their own, so all the memory here is the server's. */
export async function recordingMemory(model: Sampler, folder: string, calls: number): Promise<void> {
  setFlagsFromString("--expose-gc");
  const collectGarbage: () => void = runInNewContext("gc");
  const dir = join(folder, "long");
  const recorder = createRecorder(dir);
  const { url, close } = await serveModel(model, { recorder });
  const users = fork(new URL("users.ts", import.meta.url), { execArgv: ["--import", "jiti/register"] });
  await once(users, "message");

  const episodes = Math.ceil(calls / READINGS / TURNS);
  table("Calls", "Heap, MB", "Resident, MB", "CPU time a call, ms");
  for (let reading = 1; reading <= READINGS; reading++) {
    const start = process.cpuUsage();
    users.send({ url, episodes, turns: TURNS });
    await once(users, "message");
    const { user, system } = process.cpuUsage(start);
    collectGarbage();
    const { heapUsed, rss } = process.memoryUsage();
    row(reading * episodes * TURNS, heapUsed / 1e6, rss / 1e6, (user + system) / 1000 / episodes / TURNS);
  }
  users.disconnect();
  await close();
  await recorder.close();

  let whole = 0;
  for await (const { calls, reward } of readEpisodes(dir)) whole += Number(calls.length === TURNS && reward === 1);
  if (whole !== READINGS * episodes) throw new Error(`Of ${READINGS * episodes} episodes, ${whole} are whole.`);
}
