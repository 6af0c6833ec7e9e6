import { existsSync } from "node:fs";
import { join } from "node:path";
import { RunReader } from "@agl/runs";
import { sqliteStore } from "@agl/store-sqlite";
import { AglError, type AlgorithmInputs, type Call } from "@agl/types";
import type { Example } from "./chat-file.js";

/** The model calls of a run's good rollouts, each distinct one once, and how many answer one of the tasks in `val`. */
export async function readRollouts(
  dir: string,
  minReward: number,
  { adapter, val }: AlgorithmInputs,
): Promise<{ examples: Example[]; leaked: number }> {
  const store = storeIn(dir);
  const heldOut = new Set(val.map((task) => JSON.stringify(task)));
  const examples = new Map<string, Example>();
  let [leaked, highest] = [0, -Infinity];
  try {
    const run = await RunReader.open(dir, store);
    for await (const { rollout, spans, reward } of candidates(run)) {
      highest = Math.max(highest, reward ?? -Infinity);
      if (reward === null || reward < minReward) continue;
      if (heldOut.has(JSON.stringify(rollout.input))) leaked++;
      for (const { call } of adapter.adapt(spans)) {
        if (!call?.request || !call.reply || wasCutOff(call)) continue;
        const chat = { ...call.request, messages: [...call.request.messages, call.reply] };
        const example = { ...chat, replies: [chat.messages.length - 1], source: `rollout ${rollout.id}` };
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

function storeIn(dir: string) {
  const database = join(dir, "store.sqlite");
  const absent = [join(dir, "run.json"), database].find((path) => !existsSync(path));
  if (!absent) return sqliteStore(database);
  const remedy = "Name a folder that `agl train` or `agl eval --out` wrote with the default store.";
  throw new AglError("AGL_NOT_FOUND", `sft(): ${absent} does not exist. ${remedy}`);
}

/** A training run's validation rollouts are left out. An evaluation has no others. */
async function* candidates(run: RunReader) {
  const all = (await run.rollouts()).filter(({ status }) => status === "succeeded");
  const training = all.filter(({ mode }) => mode === "train");
  for (const rollout of training.length > 0 ? training : all) yield* await run.read([rollout]);
}

function explain(highest: number, minReward: number): string {
  if (highest === -Infinity) return "None of its rollouts has a reward.";
  if (highest < minReward) return `Its highest reward is ${highest}, so lower \`minReward\` from ${minReward}.`;
  return "Its good rollouts have no chat call that ended by itself and that `agentMatch` selects.";
}

/** Tool calls get random ids, which would make equal conversations look different. */
const withoutCallIds = (key: string, value: unknown) => (key === "id" || key === "tool_call_id" ? undefined : value);
