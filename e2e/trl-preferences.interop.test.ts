import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { dpo, kto } from "@agl/algo-sft";
import { Trainer } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";
import { beforeAll, describe, expect, test } from "vitest";
import { readSafetensors } from "../packages/gpu-core/src/index.js";
import { expectSameGradient, fixture, log, scratch, tinyModel } from "../packages/policy-onnx/test/support.js";
import { inRepository, readMetrics } from "./support/agl.js";
import { python } from "./support/needs.js";

const interpreter = python("AGL_TEST_PYTHON", "torch", "trl", "peft");

/** With no line break after the end token, which TRL would score and the model never writes. */
const TEMPLATE =
  "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>{% endfor %}" +
  "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";
const says = (role, content) => [{ role, content }];
const EXCHANGES = [
  ["Ready?", "Yes, I am.", "No."],
  ["Two and two?", "Yes, four.", "Five, I think"],
  ["Go on", "Yes.", "Why?"],
  ["A colour, please", "Yes, red.", "Zzz"],
];
const PAIRS = EXCHANGES.map(([question, better, worse]) => ({
  prompt: says("user", question),
  chosen: says("assistant", better),
  rejected: says("assistant", worse),
}));
const thumbs = (labels) =>
  PAIRS.map(({ prompt, chosen, rejected }, i) => ({
    prompt,
    completion: labels[i] ? chosen : rejected,
    label: labels[i],
  }));

/** The algorithm, its lines, our options, TRL's settings, and our metrics by TRL's names. */
const KTO_METRICS = { "kto/kl": "kl", "kto/desirable": "rewards/chosen", "kto/undesirable": "rewards/rejected" };
const DPO_METRICS = {
  "dpo/chosen": "rewards/chosen",
  "dpo/margin": "rewards/margins",
  "dpo/accuracy": "rewards/accuracies",
};
const VARIANTS = {
  KTO: [kto, thumbs([true, true, false, true]), { desirableWeight: 1 }, {}, KTO_METRICS],
  "KTO, with our default weights": [
    ...[kto, thumbs([false, true, false, false]), { beta: 0.3, undesirableWeight: 0.5 }],
    ...[{ beta: 0.3, undesirable_weight: 0.5, desirable_weight: 1.5 }, KTO_METRICS],
  ],
  DPO: [dpo, PAIRS, {}, {}, DPO_METRICS],
  "DPO with SFT's loss": [
    ...[dpo, PAIRS, { beta: 0.5, sftWeight: 0.2 }],
    ...[{ beta: 0.5, loss_type: ["sigmoid", "sft"], loss_weights: [1, 0.2] }, DPO_METRICS],
  ],
};

/** Two steps on all the lines. The second is compared, since the model has by then left its reference. */
async function ours(model, algorithm, lines, options) {
  const root = scratch();
  writeFileSync(join(root, "lines.json"), JSON.stringify(lines));
  const asked = [];
  async function open(context) {
    const policy = await onnxPolicy({ model, from: fixture("smollm2", "adapter"), arithmetic: "float32" }).open(
      context,
    );
    const { encodeChat } = policy;
    policy.encodeChat = (chat, how) => asked.push(chat.messages[0].content) && encodeChat(chat, how);
    return policy;
  }
  const schedule = { steps: 2, batchSize: lines.length, learningRate: 0.005, maxGradNorm: 1e9 };
  const config = {
    policy: { name: "spy", open },
    algorithm: algorithm({ from: "lines.json", ...schedule, ...options }),
  };
  await new Trainer({ ...config, logger: log }).fit(undefined, { root, out: join(root, "run") });

  const checkpoint = (step) => join(root, `run/checkpoints/step-00000${step}`);
  const [first, second] = await Promise.all(
    [1, 2].map((step) =>
      readSafetensors(join(checkpoint(step), "optimizer.safetensors"), (name) => name.endsWith("avg")),
    ),
  );
  // Adam's mean is m₂ = 0.9·m₁ + 0.1·g.
  const gradient = Object.entries(second).map(([name, { data }]) => [
    name.replace(".exp_avg", ""),
    data.map((mean, i) => 10 * mean - 9 * first[name].data[i]),
  ]);
  const place = ({ prompt }) => asked.lastIndexOf(prompt[0].content);
  return {
    metrics: readMetrics(join(root, "run")).at(-1),
    gradient: Object.fromEntries(gradient),
    job: { adapter: checkpoint(1), lines: lines.toSorted((a, b) => place(a) - place(b)) },
  };
}

describe.skipIf(!interpreter)("against TRL's trainers, from the same lines", () => {
  const results = {};
  beforeAll(async () => {
    const model = tinyModel();
    writeFileSync(join(model, "chat_template.jinja"), TEMPLATE);
    const jobs = [];
    for (const [name, [algorithm, lines, options, settings]] of Object.entries(VARIANTS)) {
      results[name] = await ours(model, algorithm, lines, options);
      jobs.push({
        method: algorithm.name,
        settings,
        model,
        reference: fixture("smollm2", "adapter"),
        ...results[name].job,
      });
    }
    const env = { ...process.env, HF_HUB_OFFLINE: "1", HF_HUB_DISABLE_TELEMETRY: "1" };
    const options = { input: JSON.stringify(jobs), env, stdio: "pipe", encoding: "utf8", maxBuffer: 2 ** 26 };
    const theirs = JSON.parse(execFileSync(interpreter, [inRepository("e2e/support/trl_preferences.py")], options));
    for (const [index, name] of Object.keys(VARIANTS).entries()) results[name].theirs = theirs[index];
  }, 300_000);

  test.each(Object.keys(VARIANTS))("%s has the same loss, metrics and gradient", (name) => {
    const { metrics, gradient, theirs } = results[name];
    expect(metrics["train/loss"]).toBeCloseTo(theirs.loss, 4);
    for (const [own, other] of Object.entries(VARIANTS[name].at(-1))) {
      expect(metrics[own], own).toBeCloseTo(theirs.metrics[other], 3);
    }
    expect(metrics["train/gradNorm"]).toBeGreaterThan(0.01);
    expectSameGradient(gradient, theirs.gradient);
  });

  test("KTO's KL is above 0, so the pairs that estimate it are TRL's too", () => {
    expect(results.KTO.metrics["kto/kl"]).toBeGreaterThan(0.1);
  });
});
