import { dirname } from "node:path";
import { Runner } from "@agl/core";
import { AglError } from "@agl/types";
import { findConfig, loadConfig } from "../load-config.js";
import { openStore } from "../open-store.js";
import { type OverrideFlags, parseOverrides } from "../overrides.js";
import type { Session } from "../session.js";
import { hooksWithWatch } from "../watch-thread.js";

interface Flags extends OverrideFlags {
  store?: string;
  concurrency?: number;
  runId?: string;
}

export async function runner(argument: string | undefined, flags: Flags, { signal, log }: Session): Promise<void> {
  const file = findConfig(argument);
  const config = await loadConfig(file, parseOverrides(flags));
  const { agent, tracer, logger = log } = config;
  if (!agent) throw new AglError("AGL_INVALID_OPTION", `${file} has no \`agent\` to run. Name a config that has one.`);
  const store = flags.store === undefined ? config.store : await openStore(flags.store);
  if (!store) throw new AglError("AGL_INVALID_OPTION", "A runner needs the trainer's store. Give it as --store URL.");
  // A config's `concurrency: 0` is meant for the trainer.
  const concurrency = flags.concurrency ?? (config.concurrency || undefined);
  const root = dirname(file);
  try {
    const hooks = hooksWithWatch(config, log);
    const runner = new Runner({ agent, store, concurrency, tracer, hooks, logger, root, queue: flags.runId });
    log.info("Waiting for rollouts. Ctrl-C stops this runner, and hands its work to the others.");
    await runner.run({ signal });
  } finally {
    await store.close();
  }
}
