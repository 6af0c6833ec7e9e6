import { join } from "node:path";
import { onnxPolicy } from "@agl/policy-onnx";
import { sqliteStore } from "@agl/store-sqlite";
import { readCall } from "@agl/types";
import { expect, onTestFinished, test } from "vitest";
import { aglJson, inRepository, project, start } from "./support/agl.js";

const CONFIG = inRepository("examples/quickstart/agl.config.ts");
const MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";

/** What the gateway recorded of the training rollouts that were launched after `step`. */
async function samplesAfter(run, step) {
  const store = sqliteStore(join(run, "store.sqlite"));
  onTestFinished(() => store.close());
  const { items } = await store.listRollouts();
  const launched = items.filter(({ mode, metadata }) => mode === "train" && metadata["agl.step"] === step);
  const spans = await Promise.all(launched.map(({ id }) => store.listSpans(id)));
  return spans.flat().flatMap((span) => readCall(span) ?? []);
}

async function largestGap(calls, checkpoint) {
  const policy = await onnxPolicy({ model: MODEL }).open({ seed: 0, log: console });
  try {
    if (checkpoint) await policy.load(checkpoint);
    const scores = await policy.logprobs(calls.map(({ prompt, sample }) => ({ prompt, response: sample.tokens })));
    return Math.max(
      ...calls.flatMap(({ sample }, row) =>
        sample.logprobs.map((value, at) => Math.abs(value - scores[row].logprobs[at])),
      ),
    );
  } finally {
    await policy.close();
  }
}

test("the quickstart, killed and resumed, gains 40 points, and new processes reproduce its scores", async () => {
  const dir = project();
  const run = join(dir, "run");
  const first = start(dir, ["train", CONFIG, "--out", "run", "--set", "keepCheckpoints=20"]);
  await first.printed(/step +4\/20/);
  first.child.kill("SIGKILL");
  await first.done;

  const second = start(dir, ["train", "--out", "run", "--resume", "--json"]);
  const step = Number((await second.printed(/resuming after step (\d+)/))[1]);
  const { before, best } = JSON.parse((await second.done).stdout);
  expect(best.mean - before.mean).toBeGreaterThanOrEqual(0.4);

  // The first step that the new process collected by itself was sampled from the weights that it restored and updated.
  for (const saved of [step, step + 1]) {
    const calls = await samplesAfter(run, saved);
    expect(calls).toHaveLength(64);
    const checkpoint = join(run, "checkpoints", `step-${String(saved).padStart(6, "0")}`);
    expect(await largestGap(calls, checkpoint)).toBeLessThan(0.01);
  }
  expect(await largestGap(await samplesAfter(run, step), null)).toBeGreaterThan(0.5);

  expect((await aglJson(dir, ["eval", CONFIG, "--run", "run"])).mean).toBe(best.mean);
  expect((await aglJson(dir, ["eval", CONFIG])).mean).toBe(before.mean);
});
