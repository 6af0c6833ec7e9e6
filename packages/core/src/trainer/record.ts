import { randomBytes } from "node:crypto";
import type { TripletAdapter } from "@agl/adapter-triplet";
import { AglError, type JsonObject, type Plugin } from "@agl/types";
import manifest from "../../package.json" with { type: "json" };
import type { Settings } from "../config.js";
import type { RunRecord } from "../folder/run-folder.js";

export const newRunId = () => `r${randomBytes(4).toString("hex")}`;

/** What `run.json` says of a run. Only settings named here are written, so no key can slip in. */
export function describeRun(id: string, settings: Settings, origin: RunRecord["origin"]): RunRecord {
  const { seed, concurrency, valEvery, valTemperature, valMissingReward, saveEvery, keepCheckpoints } = settings;
  const { keepRollouts, rolloutTimeoutSeconds, rewardMode, overflowReward, rewards, llm, adapter } = settings;
  const match = (adapter as Partial<TripletAdapter>).agentMatch;
  return {
    id,
    createdAt: new Date().toISOString(),
    versions: { agl: manifest.version, node: process.versions.node },
    origin,
    policy: describePlugin(settings.policy),
    algorithm: describePlugin(settings.algorithm),
    settings: {
      ...{ seed, concurrency, valEvery, valTemperature, valMissingReward, saveEvery, keepCheckpoints, keepRollouts },
      ...{ rolloutTimeoutSeconds, rewardMode, overflowReward, llm: llm && { model: llm.model } },
      agentMatch: match ? { source: new RegExp(match).source, flags: new RegExp(match).flags } : null,
      rewardWeights: Object.fromEntries(Object.entries(rewards).map(([name, { weight }]) => [name, weight])),
    } as JsonObject,
  };
}

const describePlugin = (plugin?: Plugin) => (plugin ? { name: plugin.name, options: plugin.options ?? {} } : null);

/** Refuses to go on with a run under a config that would make it a different run. */
export function checkSameRun(before: RunRecord, now: RunRecord): void {
  const facts = ({ settings, policy }: RunRecord) => ({ seed: settings.seed, model: policy?.options.model });
  const [was, is] = [facts(before), facts(now)];
  for (const key of ["seed", "model"] as const) {
    if (was[key] === is[key]) continue;
    const problem = `The run began with ${key} ${was[key]}, and the config now says ${is[key]}.`;
    throw new AglError("AGL_CONFLICT", `${problem} Set it back to resume, or start a new run with another --out.`);
  }
}
