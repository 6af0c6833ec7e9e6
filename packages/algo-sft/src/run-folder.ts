import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { AglError, type AlgorithmInputs, type Call, type Rollout, readCall, type Store } from "@agl/types";
import { totalReward } from "@agl/utils";
import { z } from "zod";
import type { Example } from "./example.js";

const PAGE = 500;

const runSchema = z.object({
  format: z.literal(1),
  id: z.string(),
  settings: z.object({ rewardMode: z.enum(["final", "stepSum"]) }),
});
type RewardMode = z.output<typeof runSchema>["settings"]["rewardMode"];

/** The model calls of a run's good rollouts, each distinct one once, and how many answer one of the tasks in `val`. */
export async function readRollouts(
  dir: string,
  minReward: number,
  { adapter, val }: AlgorithmInputs,
): Promise<{ examples: Example[]; leaked: number }> {
  const { store, runId, rewardMode } = await open(dir);
  const heldOut = new Set(val.map((task) => JSON.stringify(task)));
  const examples = new Map<string, Example>();
  let [leaked, highest] = [0, -Infinity];
  try {
    for (const { id, input, attempt } of await candidates(store, runId)) {
      const spans = await store.listSpans(id, { attemptId: attempt?.attemptId });
      const reward = totalReward({ spans, calls: spans.flatMap((span) => readCall(span) ?? []) }, rewardMode);
      highest = Math.max(highest, reward ?? -Infinity);
      if (reward === null || reward < minReward) continue;
      if (heldOut.has(JSON.stringify(input))) leaked++;
      for (const { call } of adapter.adapt(spans)) {
        if (!call?.request || !call.reply || wasCutOff(call)) continue;
        const chat = { ...call.request, messages: [...call.request.messages, call.reply] };
        const example = { ...chat, replies: [chat.messages.length - 1], source: `rollout ${id}` };
        examples.set(JSON.stringify(chat, withoutCallIds), example);
      }
    }
  } finally {
    await store.close();
  }
  if (examples.size > 0) return { examples: [...examples.values()], leaked };
  throw new AglError("AGL_INVALID_INPUT", `${dir} has nothing to imitate. ${explain(highest, minReward)}`);
}

/** Such a reply would teach the model to end its turn there. Where no `finish` was stored, its length must tell. */
function wasCutOff({ sample, finish = sample?.finish, usage, sampling }: Call): boolean {
  if (finish) return finish === "length" || finish === "filtered";
  return (usage?.completionTokens ?? 0) >= (sampling.maxTokens ?? Infinity);
}

async function open(dir: string): Promise<{ store: Store; runId: string; rewardMode: RewardMode }> {
  const [record, database] = [join(dir, "run.json"), join(dir, "store.sqlite")];
  const absent = [record, database].find((path) => !existsSync(path));
  if (absent) {
    const remedy = "Name a folder that `agl train` or `agl eval --out` wrote with the default store.";
    throw new AglError("AGL_NOT_FOUND", `sft(): ${absent} does not exist. ${remedy}`);
  }
  const { id, settings } = await readFile(record, "utf8")
    .then((text) => runSchema.parse(JSON.parse(text)))
    .catch((cause) => {
      const problem = `sft(): ${record} is damaged, or was written by a newer AGL.`;
      throw new AglError("AGL_INVALID_INPUT", `${problem} Restore it from a copy, or upgrade AGL.`, { cause });
    });
  const { sqliteStore } = await import("@agl/store-sqlite");
  return { store: sqliteStore(database), runId: id, rewardMode: settings.rewardMode };
}

/** A training run's validation rollouts are left out. An evaluation has no others. */
async function candidates(store: Store, runId: string): Promise<Rollout[]> {
  const all: Rollout[] = [];
  for (let total = 1; all.length < total; ) {
    const page = await store.listRollouts({ runId, statuses: ["succeeded"], offset: all.length, limit: PAGE });
    all.push(...page.items);
    total = page.total;
  }
  const training = all.filter(({ mode }) => mode === "train");
  return training.length > 0 ? training : all;
}

function explain(highest: number, minReward: number): string {
  if (highest === -Infinity) return "None of its rollouts has a reward.";
  if (highest < minReward) return `Its highest reward is ${highest}, so lower \`minReward\` from ${minReward}.`;
  return "Its good rollouts have no chat call that ended by itself and that `agentMatch` selects.";
}

/** Tool calls get random ids, which would make equal conversations look different. */
const withoutCallIds = (key: string, value: unknown) => (key === "id" || key === "tool_call_id" ? undefined : value);
