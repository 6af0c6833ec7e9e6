// Prints what a step, a reset and an open episode of ALFWorld cost.
import { join } from "node:path";
import { type AlfworldTask, alfworld, generateGames } from "@agl/env-alfworld";
import type { Episode } from "@agl/types";
import { mean } from "@agl/utils";
import { row, scratchFolder, table } from "../harness.js";

const OPEN_EPISODES = 1000;
const SPLITS = ["valid_train", "valid_seen", "valid_unseen"] as const;

const { ALFWORLD_DATA, AGL_TEST_DATA } = process.env;
const real = ALFWORLD_DATA || (AGL_TEST_DATA && join(AGL_TEST_DATA, "alfworld"));
const data = real || scratchFolder();
if (!real) {
  for (const split of SPLITS) await generateGames(data, { split, count: 48, places: 30, things: 60 });
}

const world = alfworld({ data, maxNbStepsPerEpisode: 2000 });
const tasks = (await Promise.all(SPLITS.map((split) => world.games(split)))).flat();

/** In milliseconds. Other work on the machine lengthens the first, and hardly the second. */
type Time = { wall: number; cpu: number };

async function timed<T>(times: Time[], work: () => Promise<T>): Promise<T> {
  const [usage, started] = [process.cpuUsage(), performance.now()];
  const result = await work();
  const [wall, { user, system }] = [performance.now() - started, process.cpuUsage(usage)];
  times.push({ wall, cpu: (user + system) / 1000 });
  return result;
}

// Every command is the expert's, so none is refused: a refusal costs nothing, and would flatter the mean.
const resets: Time[] = [];
const steps: Time[] = [];
for (const task of tasks) {
  const episode = await timed(resets, () => world.open(task));
  let reward = 0;
  for (const command of await world.walkthrough(task)) ({ reward } = await timed(steps, () => episode.step(command)));
  if (reward !== 1) throw new Error(`The expert lost ${task.game}.`);
}

const open: Episode[] = [];
while (open.length < OPEN_EPISODES) {
  const episode = await world.open(tasks[open.length % tasks.length] as AlfworldTask);
  await episode.step(episode.first.actions?.[0] ?? "");
  open.push(episode);
}
const peakMegabytes = (process.resourceUsage().maxRSS * 1024) / 1e6;

console.log(`${tasks.length} ${real ? "official games" : "generated games (set ALFWORLD_DATA for the official ones)"}`);
table("Operation", "Count", "Mean, ms", "Mean CPU time, ms");
for (const [name, times] of Object.entries({ Step: steps, "Reset, from the file": resets })) {
  row(name, times.length, mean(times.map(({ wall }) => wall)), mean(times.map(({ cpu }) => cpu)));
}
console.log(`\nWith ${open.length} episodes open, the whole process peaked at ${Math.round(peakMegabytes)} MB.`);
