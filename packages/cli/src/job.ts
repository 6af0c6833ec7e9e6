import { dirname, join, relative } from "node:path";
import { type Config, Trainer } from "@agl/core";
import type { RunRecord } from "@agl/runs";
import { AglError, type Store } from "@agl/types";
import { withoutUndefined } from "@agl/utils";
import { Progress } from "./display/progress.js";
import { findConfig, loadConfig } from "./load-config.js";
import { openStore } from "./open-store.js";
import { configOf, type Earlier, originOf, overridesFor } from "./origin.js";
import { keyFor, type OverrideFlags } from "./overrides.js";
import type { Session } from "./session.js";
import { hooksWithWatch } from "./watch-thread.js";

export interface JobFlags extends OverrideFlags {
  out?: string;
  store?: string;
  host?: string;
  port?: number;
  publicUrl?: string;
  llm?: string;
  model?: string;
}

export interface Job {
  trainer: Trainer;
  config: Config;
  store: Store | undefined;
  /** The config file, as the user would type it. */
  file: string;
  /** What `fit`, `dev` and `evaluate` all take. */
  options: { root: string; signal: AbortSignal; out?: string; origin: RunRecord["origin"] };
}

/** Builds a Trainer from a config and flags. An `earlier` run supplies the config and overrides that it was given. */
export async function withJob<T>(
  argument: string | undefined,
  flags: JobFlags & { earlier?: Earlier },
  session: Session,
  work: (job: Job) => Promise<T>,
): Promise<T> {
  const { out, host, port, publicUrl, earlier } = flags;
  const file = argument === undefined && earlier ? configOf(earlier) : findConfig(argument);
  const overrides = overridesFor(earlier, flags);
  const config = withHostedModel(await loadConfig(file, overrides), flags);

  const location = flags.store ?? (config.store || out === undefined ? undefined : join(out, "store.sqlite"));
  const store = location === undefined ? config.store : await openStore(location);
  const progress = new Progress(session.terminal);
  try {
    const trainer = new Trainer({
      ...config,
      store,
      hooks: hooksWithWatch(config, session.log),
      logger: config.logger ?? session.log,
      gateway: { ...config.gateway, ...withoutUndefined({ host, port, publicUrl }) },
      onEvent(event) {
        progress.show(event);
        return config.onEvent?.(event);
      },
    });
    const options = { root: dirname(file), signal: session.signal, out, origin: originOf(out ?? ".", file, overrides) };
    return await work({ trainer, config, store, file: relative(".", file), options });
  } finally {
    progress.stop();
    await store?.close?.().catch(session.log.debug);
  }
}

function withHostedModel(config: Config, flags: JobFlags): Config {
  if (flags.llm === undefined && flags.model === undefined) return config;
  const { llm: baseURL = config.llm?.baseURL, model = config.llm?.model } = flags;
  if (baseURL === undefined || model === undefined) {
    throw new AglError("AGL_INVALID_OPTION", "--llm URL and --model NAME go together: the endpoint, and its model.");
  }
  return { ...config, policy: undefined, llm: { baseURL, model, apiKey: keyFor(baseURL, config.llm) } };
}
