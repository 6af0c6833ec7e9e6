import { type Algorithm, type AlgorithmContext, type AlgorithmInputs, definePlugin, type Loss } from "@agl/types";
import { sum } from "@agl/utils";
import { type AdvantageFunction, extendGrpoSchema, type GrpoOptions } from "./config.js";
import { planGrpo, runGrpo } from "./grpo.js";
import type { TrainingRow } from "./rows.js";

/** Rollouts are compared with nothing. Each that has a reward counts the same, and those that failed are then removed. */
const equalWeight: AdvantageFunction = (groups) =>
  groups.map(({ results }) => results.map(({ reward }) => (reward === null ? null : 1)));

/** −Σ lp, over the sampled tokens. */
const crossEntropy: Loss<TrainingRow> = ({ logprobs }, { mask }) => ({
  value: -sum(logprobs),
  dLogprobs: mask.map((m) => -m),
});

const schema = extendGrpoSchema({}, () => ({
  tasksPerStep: 64,
  groupSize: 1,
  advantage: equalWeight,
  loss: crossEntropy,
  lossAgg: "token-mean",
  miniBatchRollouts: 8,
  // The loss has no ratio, so old log-probs are not worth a pass.
  oldLogProbs: "sampler",
}));

/** Each step plays many tasks, and makes one pass of supervised fine-tuning over the rollouts that passed. */
export function expertIteration(options: GrpoOptions = {}): Algorithm {
  return definePlugin("expertIteration", schema, options, (config) => ({
    plan: async (inputs: AlgorithmInputs) => planGrpo(inputs, config),
    run: (ctx: AlgorithmContext) =>
      runGrpo(ctx, config, {
        rows: ({ rollouts, loss }) => ({
          rollouts: rollouts.filter(({ result }) => (result?.reward ?? -Infinity) >= ctx.passReward),
          loss,
        }),
      }),
  }));
}
