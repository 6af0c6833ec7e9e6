import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { LaunchOptions, Resources } from "@agl/types";
import { deriveSeed } from "@agl/utils";
import type { Launched } from "./launcher.js";
import type { Rig } from "./rig.js";
import { WiringCheck } from "./wiring.js";

const TASKS = 12;
const FIRST_ALONE_MS = 5000;

/**
 * Proves that the agent is wired up before any time is spent on it. One task is usually enough;
 * when it fails or is slow, more are tried, so that one bad task does not condemn the agent.
 */
export async function preflight(
  rig: Rig,
  tasks: readonly unknown[],
  options: LaunchOptions & { resources: Resources },
): Promise<void> {
  const wiring = new WiringCheck(rig.settings, { trains: true });
  const groups: Launched<unknown>[] = [];
  const running = new Set<Promise<void>>();
  const start = (index: number) => {
    // Multiples of the golden ratio spread over the file, and fall in step with no pattern in it.
    const task =
      tasks[tasks.length <= TASKS ? index % tasks.length : Math.floor(((index * 0.618034) % 1) * tasks.length)];
    const name = `check${randomUUID().slice(0, 8)}`;
    const slot = { step: 0, name, seed: deriveSeed(rig.settings.seed, "preflight", index), version: rig.version() };
    const group = rig.launcher.launch(task, slot, options);
    const seen: Promise<void> = group.results.then((results) => {
      for (const result of results) wiring.see(result);
      running.delete(seen);
    });
    seen.catch(() => {}); // The race below reports it.
    groups.push(group);
    running.add(seen);
  };

  rig.reporter.enter("checking");
  start(0);
  await Promise.race([...running, setTimeout(FIRST_ALONE_MS, undefined, { ref: false })]);
  for (let index = 1; index < TASKS && !wiring.passed; index++) start(index);
  while (running.size > 0 && !wiring.passed) await Promise.race(running);
  wiring.conclude();
  await Promise.all(groups.map((group) => group.cancel().then(() => group.results)));
  await rig.ledger.discard(groups.flatMap(({ rolloutIds }) => rolloutIds));
}
