// The support agent on the real model: trained, exported as GGUF, and served by the lines that the export prints.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { RunReader } from "@agl/runs";
import { sqliteStore } from "@agl/store-sqlite";
import { expect, onTestFinished, test } from "vitest";
import { aglJson, inRepository, project } from "./support/agl.js";
import { hasLlama, serveInFront, startLlama } from "./support/llama.js";

const example = (file) => inRepository(`examples/support-agent/${file}`);
const FILES = {
  // conda-forge builds llama.cpp without AVX, and a ticket takes it 4 s of a core. So no ticket may differ.
  "val.jsonl": readFileSync(example("val.jsonl"), "utf8").split("\n").slice(0, 18).join("\n"),
  "agl.config.ts": `
    import { sft } from "@agl/algo-sft";
    import config from ${JSON.stringify(example("agl.config.ts"))};
    import { demonstration } from ${JSON.stringify(inRepository("e2e/support/shop-demonstration.ts"))};
    export default {
      ...config,
      train: ${JSON.stringify(example("train.jsonl"))},
      algorithm: sft({ demonstration, steps: 6, batchSize: 6, learningRate: 0.002 }),
    };`,
};

test.runIf(hasLlama)("the support agent scores in llama-server as it did in AGL, on the same prompts", async () => {
  const dir = project(FILES);
  const { before } = await aglJson(dir, ["train", "--out", "run"]);
  const trained = await aglJson(dir, ["eval", "--run", "run", "--out", "scored"]);
  expect(trained.mean).toBeGreaterThan(before.mean + 0.2);

  const { serving } = await aglJson(dir, ["export", "--run", "run", "--out", "model", "--format", "gguf"]);
  const llama = await startLlama(dir, serving["llama.cpp"]);
  const url = await serveInFront(dir, serving["AGL, in front"], llama);
  const served = await aglJson(dir, ["eval", "--llm", url, "--model", "trained"]);
  expect(served.missing).toBe(0);
  expect(Math.abs(served.mean - trained.mean)).toBeLessThan(0.03);

  // The server's own template engine and tokenizer give every prompt the ids that it was scored with.
  const store = sqliteStore(join(dir, "scored/store.sqlite"));
  onTestFinished(() => store.close());
  const reader = await RunReader.open(join(dir, "scored"), store);
  const calls = (await reader.read(await reader.rollouts())).flatMap((result) => result.calls);
  expect(calls.length).toBeGreaterThan(30);
  for (const { request, prompt } of calls) {
    const tools = request.toolChoice === "none" ? undefined : request.tools;
    expect(await llama.promptOf({ ...request, tools })).toEqual([...prompt]);
  }

  // Its own parser reads the trained format, once a reply has begun in it.
  const [{ request, reply }] = calls;
  const { choices } = await llama.post("/v1/chat/completions", {
    ...{ messages: request.messages, tools: request.tools, max_tokens: 48 },
    chat_template_kwargs: { response_schema: request.responseSchema },
  });
  expect(choices[0].message.tool_calls?.[0].function, choices[0].message.content).toEqual(reply.tool_calls[0].function);
});
