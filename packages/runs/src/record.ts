// What a run is: the record that it keeps in `run.json`, and which parts of it may differ when it is opened again.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { AglError, isObject, jsonObjectSchema, type Plugin } from "@agl/types";
import { recordable } from "@agl/types/internal";
import { z } from "zod";
import { readRecord } from "./files.js";

const pluginSchema = z.object({ name: z.string(), options: jsonObjectSchema });
const policySchema = pluginSchema
  .extend({ embedded: z.boolean().optional() })
  // Runs of 0.1.0 did not say, and had one such policy.
  .transform((policy) => (policy.name === "onnxPolicy" ? { embedded: true, ...policy } : policy));
export const originSchema = z.object({
  /** The config file, relative to the run folder. */
  config: z.string(),
  /** What `--set` and `--seed` changed in it. */
  overrides: jsonObjectSchema,
  /** The overrides that were secrets, by name. Whoever opens the run must give them again. */
  withheld: z.array(z.string()).optional(),
  /** Of the config's whole path and of its text. Either shows that a file is this run's config. */
  hashes: z.object({ path: z.string(), text: z.string() }).optional(),
});
const digestSchema = z.object({ count: z.int(), hash: z.string().optional(), share: z.number().optional() });
/** A set of tasks. `share` is set when they were held out of the training tasks. */
export type TaskDigest = z.output<typeof digestSchema>;

// What is optional here, 0.1.0 did not write.
const runSchema = z.object({
  id: z.string(),
  createdAt: z.string(),
  versions: z.object({ agl: z.string(), node: z.string() }),
  /** Null for a run that a program started. */
  origin: originSchema.nullable(),
  policy: policySchema.nullable(),
  algorithm: pluginSchema.nullable(),
  settings: jsonObjectSchema,
  tasks: z.partialRecord(z.enum(["train", "val", "test"]), digestSchema).optional(),
  /** What an evaluation scores: the id of a run and the step of its checkpoint, or a hosted model's address. */
  evaluation: z.object({ run: z.string(), step: z.int(), baseURL: z.string() }).partial().optional(),
  /** The step of the latest checkpoint, by which a missing one is noticed. */
  lastCheckpoint: z.int().nullable().optional(),
  /** The steps that the algorithm plans, or null if it does not say. */
  steps: z.int().nullable().optional(),
  /** Only of a `sequence()`. `start` is the run's step when the phase began, and null until it has. */
  phases: z
    .array(
      z.object({ name: z.string(), algorithm: pluginSchema, steps: z.int().nullable(), start: z.int().nullable() }),
    )
    .optional(),
  /** As its trainer last wrote it. A trainer that is killed leaves "running". */
  status: z.enum(["running", "finished", "stopped", "failed"]).optional(),
  /** Why it failed. */
  error: z.string().optional(),
});
/** The contents of `run.json`. */
export type RunRecord = z.output<typeof runSchema>;

export async function readRun(dir: string): Promise<RunRecord> {
  const path = join(dir, "run.json");
  if (existsSync(path)) return readRecord(path, runSchema);
  throw new AglError("AGL_NOT_FOUND", `${dir} is not a run folder: it has no run.json. Name one that training wrote.`);
}

export function describePlugin({ name, options = {}, embedded }: Plugin & { embedded?: boolean }) {
  return { name, options, ...(embedded && { embedded }) };
}

/** What a checkpoint's weights are added to. */
const BASE = /^policy\.(model|revision)$/;
/** What else a validation score depends on. Only the config knows what its `params` mean, so they all count. */
const SCORING =
  /^(seed|val|valTemperature|valSamples|rewardMode|overflowReward|rewardWeights|params|llm|policy\.(thinking|toolFormat))(\.|$)/;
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
  const other = differences(run, { ...run, policy: policy ? describePlugin(policy) : null }).filter(({ name }) =>
    BASE.test(name),
  );
  if (Boolean(run.policy) !== Boolean(policy)) {
    other.unshift({ name: "policy", was: run.policy?.name ?? "unset", is: policy?.name ?? "unset" });
  }
  if (other.length === 0) return;
  const remedy = "Its checkpoints fit no other model, so set that back.";
  throw new AglError("AGL_CONFLICT", `The run was trained with ${list(other)}. ${remedy}`);
}

/** A note of why an evaluation of a run's checkpoint will not give the score that the run did, if it will not. */
export function whyIncomparable(run: RunRecord, now: RunRecord): string | null {
  if (run.tasks?.val?.count === 0) return null;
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
