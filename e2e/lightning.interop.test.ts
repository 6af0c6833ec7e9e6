import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { grpo } from "@agl/algo-grpo";
import { Trainer } from "@agl/core";
import { httpStore } from "@agl/store-http";
import { bigramPolicy } from "@agl/testing";
import { readReward } from "@agl/types";
import { describe, expect, onTestFinished, test } from "vitest";
import { python } from "./support/needs.js";
import { LIGHTNING_ENV, startAglStore, startLightningStore } from "./support/servers.js";

const interpreter = python("AGL_TEST_LIGHTNING_PYTHON", "agentlightning");

/** A server with a token, by the URL that carries it. */
async function aglStore() {
  const folder = mkdtempSync(join(tmpdir(), "agl-lightning-"));
  const server = await startAglStore(["--db", join(folder, "store.sqlite"), "--token", "sesame"]);
  const url = `${server.url}/t/sesame`;
  const store = httpStore(url);
  onTestFinished(async () => {
    await Promise.all([store.close(), server.stop()]);
    rmSync(folder, { recursive: true });
  });
  return { url, store };
}

async function runPython(script, url, ...args) {
  const path = fileURLToPath(new URL(`lightning/${script}`, import.meta.url));
  const env = { ...LIGHTNING_ENV, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${url}/v1/traces` };
  const running = promisify(execFile)(interpreter, [path, url, ...args], { env });
  onTestFinished(() => void running.child.kill());
  return (await running).stdout;
}

async function tour(url) {
  const withoutClocks = (key, value) => (/(_time|timestamp)$/.test(key) && value > 1e9 ? "a time" : value);
  return JSON.parse((await runPython("client.py", url)).trim().split("\n").at(-1), withoutClocks);
}

describe.skipIf(!interpreter)("Agent Lightning 0.3, unmodified, on agl store", () => {
  test("every method of its client gets the answer that its own server gives", async () => {
    const [ours, theirs] = await Promise.all([
      aglStore().then(({ url }) => tour(url)),
      startLightningStore(interpreter).then(({ url, stop }) => tour(url).finally(stop)),
    ]);
    expect(new Set(ours.transcript.map(({ method }) => method))).toEqual(new Set(ours.methods));
    for (const [index, entry] of theirs.transcript.entries()) expect.soft(ours.transcript[index]).toEqual(entry);
  });

  test("its runner and OtelTracer leave spans and rewards, and a failure is tried again", async () => {
    const { url, store } = await aglStore();
    await store.putResources({
      prompt: { resourceType: "prompt_template", template: "Solve {n}", engine: "f-string" },
    });
    const config = { maxAttempts: 2, retryCondition: ["failed"] };
    const tasks = [{ n: 0 }, { n: 1 }, { n: 2 }, { fail: true }];
    const ids = (await store.enqueue(tasks.map((input) => ({ input, config })))).map(({ id }) => id);
    await runPython("runner.py", url, "5");

    const succeeded = { status: "succeeded", attempt: { workerId: "Worker-0" } };
    const failedTwice = { status: "failed", attempt: { sequenceId: 2 } };
    expect(await store.wait(ids, { waitMs: 0 })).toMatchObject([succeeded, succeeded, succeeded, failedTwice]);
    for (const [n, id] of ids.slice(0, 3).entries()) {
      const spans = await store.listSpans(id);
      expect(spans).toMatchObject([
        { attributes: { "agentlightning.message.body": `Solve ${n}` }, parentId: spans[1]?.spanId },
        { name: "solve", attributes: { token_ids: [1, 2, 3] } },
        { name: "agentlightning.annotation" },
      ]);
      expect(readReward(spans[2])).toBe(n / 4);
    }
  });

  test("its runner serves an AGL trainer, whose policy learns", async () => {
    const { url, store } = await aglStore();
    const rewards = [];
    const trainer = new Trainer({
      store,
      policy: bigramPolicy(),
      algorithm: grpo({ steps: 6, tasksPerStep: 1, groupSize: 16 }),
      resources: { prompt: "Well?" },
      concurrency: 0,
      logger: { ...console, debug() {}, info() {} },
      onEvent: (event) => event.metrics?.["train/reward"] !== undefined && rewards.push(event.metrics["train/reward"]),
    });
    await Promise.race([trainer.fit(expect.unreachable, { train: [{ n: 0 }] }), runPython("runner.py", url, "1000")]);
    expect(rewards).toHaveLength(6);
    expect(rewards[0]).toBeLessThan(0.6);
    expect(rewards.at(-1)).toBeGreaterThan(0.8);
  });
});
