// What a run is: the record that it keeps of itself, and which parts of it may differ when the run is opened again.
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { TripletAdapter } from "@agl/adapter-triplet";
import { AglError, isObject, type JsonObject, type Plugin } from "@agl/types";
import { recordable } from "@agl/types/internal";
import manifest from "../../package.json" with { type: "json" };
import type { Settings } from "../config.js";
import type { RunRecord } from "../folder/run-folder.js";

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

/** What a checkpoint's weights are added to. */
const BASE = /^policy\.(model|revision)$/;
/** What else a validation score depends on. Only the config knows what its `params` mean, so they all count. */
const SCORING =
  /^(seed|val|valTemperature|rewardMode|overflowReward|rewardWeights|params|llm|policy\.(thinking|toolFormat))(\.|$)/;
/** What the steps so far were taken from, and what an evaluation scores. */
const COURSE = /^(kind|policy\.from|evaluation)(\.|$)/;

interface Difference {
  name: string;
  was: string;
  is: string;
}

/** Refuses to go on with a run whose numbers would no longer compare, and returns a note of the harmless changes. */
export function checkSameRun(before: RunRecord, now: RunRecord): string | null {
  const all = differences(before, now);
  const isFixed = ({ name }: Difference) => {
    if (name === "test") return Boolean(now.evaluation);
    // A run without validation tasks has no score to spoil, so it may be given some.
    if (name === "val" && before.tasks?.val?.count === 0) return Boolean(now.evaluation);
    return [BASE, SCORING, COURSE].some((names) => names.test(name));
  };
  const fixed = all.filter(isFixed);
  if (fixed.length === 0) return all.length > 0 ? `The run goes on with changes. It had ${list(all)}.` : null;
  const remedy =
    "Set that back to resume, or start a new run with another --out. A policy's `from` takes over weights.";
  throw new AglError("AGL_CONFLICT", `The run began with ${list(fixed)}. Its scores would not compare. ${remedy}`);
}

/** Refuses to put a run's checkpoint on another model. */
export function checkSameBase(run: RunRecord, policy: Plugin | undefined, checkpoint: string): void {
  // The policy then compares the weights themselves, which lets a model's folder move.
  if (policy && existsSync(join(checkpoint, "fingerprints.json"))) return;
  const other = differences(run, { ...run, policy: describePlugin(policy) }).filter(({ name }) => BASE.test(name));
  if (Boolean(run.policy) !== Boolean(policy)) {
    other.unshift({ name: "policy", was: run.policy?.name ?? "unset", is: policy?.name ?? "unset" });
  }
  if (other.length === 0) return;
  const remedy = "Its checkpoints fit no other model, so set that back.";
  throw new AglError("AGL_CONFLICT", `The run was trained with ${list(other)}. ${remedy}`);
}

/** A note of why an evaluation of a run's checkpoint will not give the score that the run did, if it will not. */
export function whyIncomparable(run: RunRecord, now: RunRecord): string | null {
  const other = differences(run, now).filter(({ name }) => SCORING.test(name));
  return other.length > 0 ? `This score does not compare with the run's own, which had ${list(other)}.` : null;
}

const list = (all: Difference[]) => all.map(({ name, was, is }) => `${name} ${was} (now ${is})`).join(", and ");

function differences(before: RunRecord, now: RunRecord): Difference[] {
  // Tasks that are known only by their number are compared by that.
  const counted = !before.tasks?.val?.hash;
  const [was, is] = [factsOf(before, counted), factsOf(now, counted)];
  const withheld = [before, now].flatMap(({ origin }) =>
    recordable(origin?.overrides ?? {}).withheld.concat(origin?.withheld ?? []),
  );
  // 0.1.0 recorded no training tasks, forgot some `params`, and wrote a default temperature for a hosted model.
  const isOld = !before.tasks?.train;
  function isKnown(name: string): boolean {
    const [topic = ""] = name.split(".");
    if (/^(train|val|test)$/.test(topic)) return was.has(name) && is.has(name);
    if (topic === "params")
      return Boolean(before.origin && now.origin) && !withheld.includes(name) && (!isOld || was.has(name));
    return !(isOld && name === "valTemperature" && !is.has(name));
  }
  return [...new Set([...was.keys(), ...is.keys()])]
    .map((name) => ({ name, was: was.get(name) ?? "unset", is: is.get(name) ?? "unset" }))
    .filter(({ name, was, is }) => was !== is && isKnown(name));
}

/** A record as text by dotted name, under the names that a config uses. */
function factsOf(
  { settings, policy, algorithm, origin, tasks = {}, evaluation }: RunRecord,
  counted: boolean,
): Map<string, string> {
  const facts = new Map<string, string>();
  function add(name: string, value: unknown): void {
    if (isObject(value)) for (const [key, member] of Object.entries(value)) add(name ? `${name}.${key}` : key, member);
    else if (value !== null && value !== undefined) facts.set(name, JSON.stringify(value));
  }
  const plugins = { policy: policy?.options, algorithm: algorithm?.options };
  add("", { ...settings, ...plugins, params: origin?.overrides.params, evaluation });
  facts.set("kind", algorithm ? "training" : "evaluation");
  for (const [name, { count, hash, share }] of Object.entries(tasks)) {
    facts.set(name, `of ${count} tasks${counted ? "" : ` with the hash ${hash}`}`);
    add(`${name}.share`, share);
  }
  return facts;
}
