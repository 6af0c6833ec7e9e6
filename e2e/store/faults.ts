import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { readReward } from "@agl/types";
import { randomStream } from "@agl/utils";
import { expect, onTestFinished, vi } from "vitest";
import { stopProcess } from "../support/servers.js";

const RUNNER = fileURLToPath(new URL("runner.mjs", import.meta.url));
const [ROUNDS, PER_ROUND] = [20, 100];

/**
 * Cuts a connection in place of passing on a reply, 2% of the time unless `drops` decides. `target` names the server
 * for each new connection.
 */
export async function lossyProxy(target, { server = createServer().listen(0, "127.0.0.1"), drops = null } = {}) {
  if (!server.listening) await once(server, "listening");
  onTestFinished(() => void server.close());
  const random = randomStream(1);
  const { port } = server.address();
  const proxy = { port, url: `http://127.0.0.1:${port}`, dropped: 0 };
  server.on("connection", (caller) => {
    const store = caller.setNoDelay().pipe(connect(Number(new URL(target()).port), "127.0.0.1").setNoDelay());
    const cut = () => [caller, store].map((socket) => socket.destroy());
    for (const socket of [caller, store]) socket.on("error", cut).on("close", cut);
    store.on("data", (reply) => {
      if (!(drops?.(reply) ?? random() < 0.02)) return caller.write(reply);
      proxy.dropped++;
      cut();
    });
  });
  return proxy;
}

/** One runner process for each `{ url, prefix }`, with the spans that any of them was told are stored. */
export function startRunners(places) {
  const acknowledged = [];
  function start({ url, prefix = [] }) {
    const [program, ...args] = [...prefix, process.execPath, RUNNER, url];
    const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
    createInterface(child.stdout).on("line", (line) => acknowledged.push(line));
    return child;
  }
  const children = places.map(start);
  onTestFinished(() => Promise.all(children.map((child) => stopProcess(child))));
  return {
    acknowledged,
    async killOne(random) {
      const index = Math.floor(random() * places.length);
      await stopProcess(children[index]);
      children[index] = start(places[index]);
    },
  };
}

/** Runs 2,000 rollouts, with a fault at a random point in each hundred. Returns each ending as it was first seen. */
export async function runWithFaults(store, { acknowledged }, faults) {
  const random = randomStream(2);
  const config = { maxAttempts: 100, retryCondition: ["unresponsive"] };
  const endings = [];
  for (let round = 0; round < ROUNDS; round++) {
    const batch = await store.enqueue(
      Array.from({ length: PER_ROUND }, (_, index) => ({ input: round * PER_ROUND + index, config })),
    );
    endings.push(store.wait(batch.map(({ id }) => id)));
    const moment = 2 * PER_ROUND * (round + 0.8 * random());
    await vi.waitUntil(() => acknowledged.length >= moment, { timeout: 120_000, interval: 2 });
    await faults[round % faults.length](random);
  }
  return (await Promise.all(endings)).flat();
}

/** Every rollout ended once, in its last attempt, and kept that ending. Every acknowledged span is there once. */
export async function expectNothingLostOrDoubled(store, endings, { acknowledged }) {
  expect(endings.map(({ input }) => input)).toEqual(Array.from({ length: ROUNDS * PER_ROUND }, (_, index) => index));
  expect((await store.listRollouts()).items).toEqual(endings);

  const stored = [];
  let retries = 0;
  const check = async ({ id, input, attempt }) => {
    const [attempts, spans] = await Promise.all([store.listAttempts(id), store.listSpans(id)]);
    retries += attempts.length - 1;
    const statuses = attempts.map(({ status }) => status);
    expect(statuses).toEqual([...Array(attempts.length - 1).fill("unresponsive"), "succeeded"]);
    const textOf = (span) => span.attributes["agl.observation.text"] ?? readReward(span);
    expect(spans.filter((span) => span.attemptId === attempt.attemptId).map(textOf)).toEqual([
      "first",
      "second",
      input,
    ]);
    stored.push(...spans.map((span) => `${id} ${span.attemptId} ${textOf(span)}`));
  };
  await Promise.all(endings.map(check));
  const distinct = new Set(stored);
  expect(distinct.size).toBe(stored.length);
  expect(acknowledged.filter((line) => !distinct.has(line))).toEqual([]);
  expect(retries, "the faults interrupted no attempt").toBeGreaterThan(0);
}
