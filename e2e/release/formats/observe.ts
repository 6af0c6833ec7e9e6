// What a release makes of stored files. `record.ts` keeps the answers of the release that wrote them.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { serveLightningGateway } from "@agl/gateway-lightning";
import { onnxPolicy } from "@agl/policy-onnx";
import { createRecorder, readEpisodes } from "@agl/recording";
import { sqliteStore } from "@agl/store-sqlite";
import { bigramPolicy } from "@agl/testing";
import { readCall } from "@agl/types";

export const POLICIES = {
  empo2: () => bigramPolicy(),
  onnx: () => onnxPolicy({ model: "./model", lora: { rank: 2 }, arithmetic: "float32" }),
};

export const checkpointOf = (run, step) => join(run, "checkpoints", `step-${String(step).padStart(6, "0")}`);
export const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

export const filesIn = (dir) =>
  readdirSync(dir, { recursive: true })
    .map((name) => join(dir, name))
    .filter((path) => statSync(path).isFile());

/** Everything in a store, which is then closed. */
export async function contentsOf(store) {
  try {
    const { items } = await store.listRollouts();
    const rollouts = items.map(async (rollout) => {
      const spans = await store.listSpans(rollout.id);
      const calls = spans.flatMap((span) => readCall(span) ?? []);
      return { rollout, attempts: await store.listAttempts(rollout.id), spans, calls };
    });
    const [resources, workers] = [await store.listResources(), await store.listWorkers()];
    return { rollouts: await Promise.all(rollouts), resources, workers };
  } finally {
    await store.close();
  }
}

/** Log-probs from a checkpoint, and again after one update, which depends on the optimizer's state. */
export async function behaviourOf(name, root) {
  const policy = await POLICIES[name]().open({ seed: 0, log: console, root });
  try {
    await policy.load(checkpointOf(join(root, name), 2));
    const { version } = policy;
    const tokens = Array.from({ length: 96 }, (_, index) => 32 + index);
    const rows = [
      { prompt: await policy.encodeChat({ messages: [{ role: "user", content: "red" }] }), response: tokens },
    ];
    const score = async () => [...(await policy.logprobs(rows))[0].logprobs];
    const loaded = await score();
    await policy.forwardBackward(rows, ({ logprobs }) => ({ value: 0, dLogprobs: logprobs.map(() => -1) }));
    await policy.optimStep({ learningRate: 0.02 });
    return { version, logprobs: [...loaded, ...(await score())] };
  } finally {
    await policy.close();
  }
}

/** One request to Agent Lightning's gateway, which keeps a record of its own in each rollout. */
export async function askGateway(dir, method, path, body = undefined) {
  const store = sqliteStore(join(dir, "gateway.sqlite"));
  const { url, close } = await serveLightningGateway(store);
  try {
    const response = await fetch(url + path, { method, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(await response.text());
    return await response.json();
  } finally {
    await close();
    await store.close();
  }
}

/** Adds a turn, with feedback, to the one conversation in a recording, and gives all its episodes. */
export async function extendRecording(dir, turn) {
  const recorder = createRecorder(dir);
  const messages = Array.from({ length: 2 * turn + 2 }, (_, at) => ({
    role: at % 2 ? "assistant" : "user",
    content: `Café ${at}`,
  }));
  const reply = messages.pop();
  const { id } = await recorder.record({ request: { messages } }, async (id) => ({
    id,
    model: "m",
    reply,
    finish: "end",
  }));
  await recorder.feedback(id, { reward: turn, correction: { ...reply, content: "Tea" } });
  await recorder.close();
  const episodes = [];
  for await (const episode of readEpisodes(dir)) episodes.push(episode);
  return episodes;
}
