import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { grpo } from "@agl/algo-grpo";
import { randomStream } from "@agl/utils";
import { beforeAll, describe, expect, test } from "vitest";
import { python } from "./support/needs.js";

const interpreter = python("AGL_TEST_PYTHON", "torch", "trl");
const [BATCHES, TASKS, GROUP, MAX_TOKENS] = [20, 3, 4, 8];

const OURS = {
  steps: 1,
  tasksPerStep: TASKS,
  groupSize: GROUP,
  maxTokens: MAX_TOKENS,
  updateEpochs: 2,
  advEps: 1e-4,
  tis: "off",
  dualClip: null,
  lossAgg: "token-mean",
};
const THEIRS = {
  ...{
    loss_type: "dapo",
    scale_rewards: "group",
    importance_sampling_level: "token",
    max_completion_length: MAX_TOKENS,
  },
  ...{ epsilon_low: 0.2, epsilon_high: 0.2, delta: null, beta: 0, entropy_coef: 0 },
  ...{ use_vllm: false, vllm_importance_sampling_clip_max: 2 },
};
const only = (preset) => ({ preset, lossAgg: undefined, dualClip: undefined });

/** Our options, TRL's settings, and `drift`: how far the log-probs have moved from the old ones. */
const VARIANTS = {
  "the original GRPO": [
    { lossAgg: "seq-mean-token-mean", klCoef: 0.04 },
    { loss_type: "grpo", beta: 0.04 },
  ],
  "our default average and dual clip": [
    { lossAgg: undefined, dualClip: undefined },
    { loss_type: "grpo", delta: 3 },
  ],
  "Dr. GRPO": [only("dr-grpo"), { loss_type: "dr_grpo", scale_rewards: "none", delta: 3 }],
  DAPO: [
    { ...only("dapo"), dynamicSampling: false, overlongBuffer: 3 },
    { epsilon_high: 0.28, delta: 10 },
    { overlong: [MAX_TOKENS, 3], drift: 3 },
  ],
  GSPO: [
    only("gspo"),
    { loss_type: "grpo", importance_sampling_level: "sequence", epsilon_low: 3e-4, epsilon_high: 4e-4 },
    { drift: 0.002 },
  ],
  "an entropy bonus": [{ entropyCoef: 0.1 }, { entropy_coef: 0.1 }],
  "truncated importance sampling": [{ tis: "token" }, { use_vllm: true }],
  // TRL's RLOO clips one ratio for the whole sequence, so only the gradients of a first update agree.
  RLOO: [only("rloo"), {}, { rloo: true, drift: 0, compare: ["advantages", "dLogprobs"] }],
  // TRL keeps an unscored rollout in the loss's denominator, where we leave it out.
  "missing rewards": [{}, {}, { missing: 0.3, compare: ["advantages"] }],
  "missing rewards in RLOO": [only("rloo"), {}, { rloo: true, missing: 0.3, compare: ["advantages"] }],
};

function randomBatch(seed, { drift = 1.5, missing = 0, overlong }) {
  const random = randomStream(seed);
  return Array.from({ length: TASKS * GROUP }, () => {
    const length = 1 + Math.floor(random() * MAX_TOKENS);
    // Zeros are a tool's output between two calls. TRL's length penalty would count them, so its batches have none.
    const mask = Array.from({ length }, (_, t) =>
      Number(t === 0 || t === length - 1 || Boolean(overlong) || random() < 0.8),
    );
    const around = (centres, spread) =>
      centres.map((centre, t) => mask[t] && Math.fround(centre + spread * (2 * random() - 1)));
    const learner = around(
      mask.map(() => -5),
      2,
    );
    return {
      reward: random() < missing ? null : Math.floor(random() * 3) / 2,
      ...{ mask, learner, current: around(learner, drift), initial: around(learner, 0.5) },
      ...{ sampler: around(learner, 1), entropy: around(mask, 1) },
    };
  });
}

/** A rollout's calls, one for each sampled token, which GRPO must merge back into one row. Its prompt is its number. */
const tripletsOf = ({ mask, sampler }, index) =>
  mask.flatMap((sampled, t) => {
    const call = { outcome: "ok", sampling: {}, sample: { tokens: [0], logprobs: [sampler[t]] } };
    return sampled ? { prompt: [index, ...Array(t).fill(0)], response: [0], call } : [];
  });

/** Takes one real step of `grpo()`, on a policy that answers with the batch's numbers. */
async function ourStep(options, rollouts) {
  const zeros = () => rollouts.map(({ mask }) => mask.map(() => 0));
  const found = { advantages: rollouts.map(() => 0), loss: 0, dLogprobs: zeros(), dEntropy: zeros() };
  const policy = {
    info: { contextLength: 100 },
    logprobs: async (rows, { weights }) => rows.map(({ prompt }) => ({ logprobs: rollouts[prompt[0]][weights] })),
    async forwardBackward(rows, loss, wanted) {
      found.loss = 0;
      for (const row of rows) {
        const [index] = row.prompt;
        const { current, entropy } = rollouts[index];
        const result = loss({ logprobs: current, entropy: wanted.entropy ? entropy : undefined }, row);
        found.loss += result.value;
        found.advantages[index] = row.advantages[0];
        for (const name of ["dLogprobs", "dEntropy"]) if (result[name]) found[name][index] = [...result[name]];
      }
      return { loss: found.loss, metrics: {} };
    },
    optimStep: async () => ({ gradNorm: 1, applied: true }),
    publish: async () => {},
  };
  const results = rollouts.map((rollout, index) => {
    const triplets = tripletsOf(rollout, index);
    const whole = { outcome: "ok", sample: { tokens: rollout.mask } };
    return { rollout: { attempt: null }, reward: rollout.reward, spans: triplets, calls: [whole] };
  });
  const ctx = {
    ...{ step: 0, policy, log: console, adapter: { adapt: (triplets) => triplets } },
    draw: (count) => [...Array(count).keys()],
    launch: (task) => ({ task, results: Promise.resolve(results.slice(task * GROUP, (task + 1) * GROUP)) }),
    endStep: async () => ctx.step++,
  };
  await grpo({ ...OURS, ...options }).run(ctx);
  return found;
}

const near = (value) => (Array.isArray(value) ? value.map(near) : expect.closeTo(value, 9));

describe.skipIf(!interpreter)("advantages, losses and gradients equal TRL's on random batches", () => {
  const cases = Object.entries(VARIANTS).flatMap(([name, [ours, theirs, extra = {}]]) =>
    Array.from({ length: BATCHES }, (_, seed) => ({
      name,
      ours,
      theirs,
      ...extra,
      rollouts: randomBatch(seed, extra),
    })),
  );
  let answers: object[];
  beforeAll(() => {
    const batches = cases.map(({ theirs, rollouts, rloo, overlong }) => {
      return { settings: { ...THEIRS, ...theirs }, group_size: GROUP, rollouts, rloo, overlong };
    });
    const script = fileURLToPath(new URL("support/trl_oracle.py", import.meta.url));
    const env = { ...process.env, HF_HUB_OFFLINE: "1", HF_HUB_DISABLE_TELEMETRY: "1" };
    answers = JSON.parse(execFileSync(interpreter, [script], { input: JSON.stringify(batches), env, maxBuffer: 1e8 }));
  }, 300_000);

  test.each(Object.keys(VARIANTS))("%s", async (variant) => {
    for (const [index, { name, ours, rollouts, compare }] of cases.entries()) {
      if (name !== variant) continue;
      const found = await ourStep(ours, rollouts);
      for (const key of compare ?? Object.keys(found)) {
        expect(found[key], `${key} of batch ${index % BATCHES}`).toEqual(near(answers[index][key]));
      }
    }
  });
});
