import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { onnxPolicy } from "@agl/policy-onnx";
import { expect, onTestFinished, test } from "vitest";
import { aglJson, inRepository, project } from "./support/agl.js";
import { python } from "./support/needs.js";

const interpreter = python("AGL_TEST_PYTHON", "torch", "transformers", "peft");
const MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";
const gap = (a, b) => Math.max(...a.map((value, index) => Math.abs(value - b[index])));

const call = { id: "c", type: "function", function: { name: "add", arguments: '{"a": 1}' } };
/** SmolLM2's own template knows neither tools nor schemas. */
const CHAT = {
  tools: [{ type: "function", function: { name: "add", parameters: { $schema: "draft-07", type: "object" } } }],
  responseSchema: { type: "integer" },
  messages: [
    { role: "user", content: "Add." },
    { role: "assistant", content: null, tool_calls: [call] },
    { role: "tool", content: "1", tool_call_id: "c" },
  ],
};

async function open(checkpoint) {
  const policy = await onnxPolicy({ model: MODEL, from: checkpoint, arithmetic: "float32" }).open({
    seed: 0,
    log: console,
  });
  onTestFinished(() => policy.close());
  return policy;
}

test.runIf(interpreter)("PEFT and transformers load our exports, and we train on from PEFT's adapter", async () => {
  const dir = project();
  const train = (out, ...settings) => {
    const sets = ["algorithm.steps=1", "algorithm.tasksPerStep=4", "val=[]", ...settings].flatMap((set) => [
      "--set",
      set,
    ]);
    return aglJson(dir, ["train", inRepository("examples/quickstart"), "--out", out, ...sets]);
  };
  await train("run");
  await aglJson(dir, ["export", "--run", "run", "--out", "adapter"]);
  await aglJson(dir, ["export", "--run", "run", "--out", "merged", "--merged"]);

  const ours = await open(join(dir, "run/checkpoints/step-000001"));
  const [first, ...response] = await ours.encode("A cook has 14 eggs and buys 5 more: calc(14 + 5)");
  const score = async (policy) => [...(await policy.logprobs([{ prompt: [first], response }]))[0].logprobs];
  const script = [inRepository("e2e/export.py"), MODEL, "adapter", "merged", "peft"];
  const input = JSON.stringify({ tokens: [first, ...response], chat: CHAT });
  const theirs = JSON.parse(execFileSync(interpreter, script, { cwd: dir, input, encoding: "utf8" }));

  const trained = await score(ours);
  expect(gap(trained, theirs.adapter)).toBeLessThan(1e-3);
  expect(gap(trained, theirs.merged)).toBeLessThan(1e-3);
  expect(gap(trained, theirs.base)).toBeGreaterThan(0.05);
  expect(theirs.prompt).toEqual(await ours.encodeChat(CHAT));

  // With a learning rate of 0, the run's checkpoint is what it started from.
  await train("from-peft", `policy.from=${join(dir, "peft")}`, "algorithm.learningRate=0");
  expect(gap(theirs.peft, theirs.base)).toBeGreaterThan(0.05);
  expect(gap(await score(await open(join(dir, "from-peft/checkpoints/step-000001"))), theirs.peft)).toBeLessThan(1e-3);
});
