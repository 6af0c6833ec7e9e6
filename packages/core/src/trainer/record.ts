import { randomBytes } from "node:crypto";
import type { TripletAdapter } from "@agl/adapter-triplet";
import type { RunRecord } from "@agl/runs";
import { describePlugin } from "@agl/runs/internal";
import type { JsonObject } from "@agl/types";
import manifest from "../../package.json" with { type: "json" };
import type { Settings } from "../config.js";

export const newRunId = () => `r${randomBytes(4).toString("hex")}`;

/** What `run.json` says of a run. Only settings named here are written, so no key can slip in. */
export function describeRun(
  id: string,
  settings: Settings,
  given: Pick<RunRecord, "origin" | "tasks" | "evaluation">,
): RunRecord {
  const { seed, concurrency, valEvery, valTemperature, valMissingReward, saveEvery, keepCheckpoints } = settings;
  const { keepRollouts, rolloutTimeoutSeconds, rewardMode, overflowReward, rewards, llm, adapter } = settings;
  const match = (adapter as Partial<TripletAdapter>).agentMatch;
  return {
    id,
    createdAt: new Date().toISOString(),
    versions: { agl: manifest.version, node: process.versions.node },
    ...given,
    steps: settings.algorithm?.steps ?? null,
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
