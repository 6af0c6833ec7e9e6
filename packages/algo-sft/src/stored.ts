// The model calls that a gateway stored, as examples: the rollouts of a run, and the episodes of a recording.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type RecordedCall, type RecordedEpisode, readEpisodes } from "@agl/recording";
import { RunReader } from "@agl/runs";
import { sqliteStore } from "@agl/store-sqlite";
import { AglError, type AlgorithmInputs, type Call, type Chat, type ChatMessage, type Store } from "@agl/types";
import { withImages } from "@agl/utils";
import { type Example, keyOf, promptOf, type Reply, type Skip } from "./example.js";

export type OpenStore = () => Store | Promise<Store>;

export function readFolder(dir: string, skip: Skip, inputs: AlgorithmInputs): AsyncIterable<Example> {
  const database = join(dir, "store.sqlite");
  if (!existsSync(database)) {
    const remedy = "Name a folder of `agl train`, `agl eval --out` or `agl serve --record` with the default store.";
    throw new AglError("AGL_NOT_FOUND", `${database} does not exist. ${remedy}`);
  }
  const open = () => sqliteStore(database);
  return existsSync(join(dir, "run.json")) ? readRollouts(dir, open, skip, inputs) : readRecording(open);
}

/** Those that validated a training run are left out. An evaluation has no others. */
async function* readRollouts(dir: string, open: OpenStore, skip: Skip, { adapter }: AlgorithmInputs) {
  const store = await open();
  try {
    const run = await RunReader.open(dir, store);
    const all = (await run.rollouts()).filter(({ status }) => status === "succeeded");
    const training = all.filter(({ mode }) => mode === "train");
    for (const each of training.length > 0 ? training : all) {
      for (const { rollout, spans, reward } of await run.read([each])) {
        const source = `rollout ${rollout.id}`;
        const replies = adapter
          .adapt(spans)
          .flatMap(({ call }) =>
            call?.request && call.reply ? replyTo(call.request, call.reply, open, { isCutOff: wasCutOff(call) }) : [],
          );
        if (replies.length === 0) skip(source, "it has no chat call that `agentMatch` selects.");
        else yield { source, replies, reward, isStored: true, task: rollout.input, metadata: { task: rollout.input } };
      }
    }
  } finally {
    await store.close();
  }
}

export async function* readRecording(open: OpenStore): AsyncIterable<Example> {
  const store = await open();
  try {
    for await (const episode of readEpisodes(store)) yield* examplesIn(episode, open);
  } finally {
    await store.close();
  }
}

/**
 * People rate an answer, and the fault is often in the tool call that led to it. So a reward speaks of every reply since
 * the last one that was rated. A correction speaks of its own reply alone.
 */
function* examplesIn({ id, name, calls }: RecordedEpisode, open: OpenStore): Iterable<Example> {
  const about = ({ time, model, checkpoint, agent }: RecordedCall) => ({
    source: `episode ${name ?? id}`,
    isStored: true,
    metadata: { episode: name ?? id, time, model, checkpoint, agent },
  });
  let unrated: Reply[] = [];
  for (const call of calls) {
    const { request, reward, correction } = call;
    const reply = replyTo(request, call.reply, open, { isCutOff: wasCutOff(call), isCorrected: correction !== null });
    if (correction) yield { ...about(call), replies: [replyTo(request, correction, open)], rejected: [reply] };
    // To ask again is to discard the first answer, and whatever followed from it.
    const asked = keyOf(request);
    const discarded = unrated.findIndex((old) => old.index === reply.index && keyOf(promptOf(old)) === asked);
    unrated.splice(discarded < 0 ? unrated.length : discarded, Infinity, reply);
    if (reward === null) continue;
    yield { ...about(call), replies: unrated, reward };
    unrated = [];
  }
  // Silence counts as consent only where nobody has said anything.
  const hasFeedback = calls.some(({ reward, correction }) => reward !== null || correction);
  if (!hasFeedback) yield { ...about(calls.at(-1) as RecordedCall), replies: unrated };
}

function replyTo(request: Chat, message: ChatMessage, open: OpenStore, marks?: Partial<Reply>): Reply {
  async function getImages(hashes: string[]) {
    const store = await open();
    try {
      return (await store.getImages?.(hashes)) ?? [];
    } finally {
      await store.close();
    }
  }
  return {
    chat: { ...request, messages: [...request.messages, message] },
    index: request.messages.length,
    withImages: (chat) => withImages(chat, { getImages }),
    ...marks,
  };
}

/** Where no `finish` was stored, the reply's length must tell. */
function wasCutOff({ sample, finish = sample?.finish, usage, sampling }: Partial<Call>): boolean {
  if (finish) return finish === "length" || finish === "filtered";
  return (usage?.completionTokens ?? 0) >= (sampling?.maxTokens ?? Infinity);
}
