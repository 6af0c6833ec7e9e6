// The calls that Agent Lightning 1.0's verl trainer and local controller make, in their order.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { clientOf, KEY } from "../../packages/gateway-lightning/test/support.js";

const POLL_MS = 10;
const isFinished = (rollout) => ["succeeded", "failed"].includes(rollout?.status.state);

/** Any status but the expected one would crash the trainer. */
function strictClient(url) {
  const call = clientOf(url);
  return async (route, body, status = 200) => {
    const answer = await call(route, body);
    expect(answer.status, `${route}: ${JSON.stringify(answer.body)}`).toBe(status);
    return answer.body;
  };
}

export function verlTrainer(url, model, { isAsync = false, copies = 2, config = {}, onSucceeded = undefined } = {}) {
  const call = strictClient(url);
  /** In async mode, groups stay here from one phase to the next. */
  let carried = [];
  let step = 0;

  async function enqueue(inputs, is_train) {
    const fields = { is_train, config: { timeout_seconds: 1800, ...config }, metadata: {} };
    const create = (input) => ({ rollout_id: randomBytes(16).toString("hex"), input, ...fields });
    const groups = inputs.map((input) => Array.from({ length: is_train ? copies : 1 }, () => create(input)));
    const created = await call("POST /api/rollouts", groups.flat(), 201);
    expect(created.map(({ rollout_id }) => rollout_id)).toEqual(groups.flat().map(({ rollout_id }) => rollout_id));
    return groups.map((group) => group.map(({ rollout_id }) => rollout_id));
  }

  async function poll(id) {
    const { rollout } = await call(`GET /api/rollouts/${id}`);
    if (onSucceeded && rollout.status.state === "succeeded") {
      const event = onSucceeded(await call(`GET /api/rollouts/${id}/events`));
      await call(`POST /api/rollouts/${id}/attempt/${rollout.status.last_attempt_id}/events`, event);
    }
    return rollout;
  }

  async function collect({ rollout_id: id, input, status }) {
    await call(`GET /api/rollouts/${id}/events`);
    const events = await call(`GET /api/rollouts/${id}/events?format=triplet`);
    const dataOf = (type) => events.filter(({ event_type }) => event_type === type).map(({ data }) => data);
    const calls = dataOf("model_request").filter(
      (data) => data.status !== "error" && data.response_token_ids.length > 0,
    );
    const text = (ids) => Buffer.from(ids).toString();
    const turns = calls.map((data) => [text(data.prompt_token_ids), text(data.response_token_ids)]);
    return {
      input,
      state: status.state,
      error: status.error_message,
      turns,
      reward: dataOf("reward").at(-1)?.value ?? 0,
    };
  }

  /** One validation batch or training step. It returns once `wanted` groups have finished, and by default all. */
  async function phase(inputs, { isTrain = true, wanted = undefined, whileDraining = () => {} } = {}) {
    if (isAsync) await call("POST /proxy/resume");
    await call("DELETE /api/models");
    await call("POST /api/models", [{ model: "Qwen/Qwen2.5-7B-Instruct", endpoint: model.endpoint, version: 0 }], 201);
    let pending = [...(isTrain ? carried : []), ...(await enqueue(inputs, isTrain))];
    const enough = wanted ?? pending.length;

    const [seen, batch, collected] = [new Map(), [], []];
    const deleteCollected = async () => {
      for (const id of collected.splice(0)) await call(`DELETE /api/rollouts/${id}`, undefined, 204);
    };
    while (batch.length < enough) {
      await deleteCollected();
      for (const group of pending) {
        for (const id of group) if (!isFinished(seen.get(id))) seen.set(id, await poll(id));
        if (batch.length === enough || !group.every((id) => isFinished(seen.get(id)))) continue;
        const results = [];
        for (const id of group) results.push(await collect(seen.get(id)));
        batch.push(results);
        collected.push(...group);
        pending = pending.filter((other) => other !== group);
      }
      await sleep(POLL_MS);
    }
    await deleteCollected();
    if (isTrain) carried = pending;

    if (isAsync) {
      await call("POST /proxy/pause", { reason: `rollout_done step=${step}` });
      while ((await call("GET /proxy/state")).inflight > 0) await sleep(POLL_MS, whileDraining());
    }
    if (isTrain) model.weights = ++step;
    return batch;
  }
  return { phase };
}

/** Runs `agent(env)` where the controller would start a process. The agent starts before its rollout is patched. */
export function localController(url, agent) {
  const call = clientOf(url);
  const patch = (id, status) => call(`PATCH /api/rollouts/${id}`, { status });
  const exits = new Map();
  let running = true;

  async function pass() {
    const { body } = await call("GET /api/rollouts?state_in=queuing&state_in=running&limit=50");
    for (const { rollout_id: id, input, is_train, config, status } of body) {
      if (status.state === "running") {
        const exit = exits.has(id) ? exits.get(id) : { state: "failed", error_message: "It has no process." };
        if (exit) await patch(id, exit);
      } else if (!config.local?.agent_class)
        await patch(id, { state: "failed", error_message: "It has no agent_class." });
      else {
        exits.set(id, null);
        const env = {
          AGL_OPENAI_BASE_URL: `${url}/proxy/rollout/${id}/attempt/0/mode/${is_train ? "train" : "val"}/openai/v1`,
          AGL_EVENT_URL: `${url}/api/rollouts/${id}/attempt/0/events`,
          AGL_KEY: KEY,
          ...Object.fromEntries(Object.keys(config.local.env_map).map((name) => [name, JSON.stringify(input)])),
        };
        agent(env).then(
          () => exits.set(id, { state: "succeeded" }),
          ({ message }) => exits.set(id, { state: "failed", error_message: message }),
        );
        await sleep(POLL_MS);
        await patch(id, { state: "running", last_attempt_id: "0" });
      }
    }
  }
  const loop = (async () => {
    while (running) await sleep(POLL_MS, await pass());
  })();
  onTestFinished(() => {
    running = false;
    return loop;
  });
}
