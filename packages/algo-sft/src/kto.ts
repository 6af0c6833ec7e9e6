// Kahneman-Tversky optimisation (arXiv 2402.01306), which learns from replies that were each rated alone.
//   ℓ = λ_D·(1 − σ(β·(r − z)))  for a desirable reply
//   ℓ = λ_U·(1 − σ(β·(z − r)))  for an undesirable one
// L is the mean of ℓ. z estimates KL(π ‖ π₀), and is held constant.
import { type Algorithm, type AlgorithmContext, type AlgorithmInputs, definePlugin, type Row } from "@agl/types";
import { mean } from "@agl/utils";
import { z } from "zod";
import { type Item, uncorrected } from "./example.js";
import { backpropagate, betaSchema, logRatios, sigmoid } from "./log-ratios.js";
import { noteData, readSources, sourcesShape } from "./sources.js";
import { batchesOf, type Encoded, planFor, scheduleShape, train } from "./training.js";

const optionsSchema = z.strictObject({
  ...sourcesShape,
  minReward: z.number().default(1).describe("The least reward that is a thumbs up. Any lower is a thumbs down."),
  beta: betaSchema,
  desirableWeight: z
    .number()
    .min(0)
    .optional()
    .describe("Of a thumbs up. Unset, whatever makes them weigh as much in all as the thumbs down."),
  undesirableWeight: z.number().positive().default(1).describe("Of a thumbs down."),
  ...scheduleShape(16, "Rated examples"),
});
export type KtoOptions = z.input<typeof optionsSchema>;
type Config = z.output<typeof optionsSchema>;

interface Rated extends Item {
  isDesirable: boolean;
}

/** Makes replies that got a thumbs up more likely, and those that got a thumbs down less. */
export function kto(options: KtoOptions): Algorithm {
  return definePlugin("kto", optionsSchema, options, (config) => ({
    async plan(inputs: AlgorithmInputs) {
      return planFor((await load(inputs, config)).items.length, config);
    },
    async run(ctx: AlgorithmContext) {
      const { items, warnings } = await load(ctx, config);
      const up = items.filter(({ isDesirable }) => isDesirable).length;
      const down = items.length - up;
      await noteData({ items, warnings }, ctx);
      ctx.log.info(`kto() learns from ${up} thumbs up and ${down} down.`);
      // People complain more often than they praise, and unweighted that pushes every reply down.
      const { undesirableWeight, desirableWeight = undesirableWeight * (up && down ? down / up : 1) } = config;
      await train<Rated>(ctx, config, {
        count: items.length,
        nextBatch: batchesOf(items, ctx, config),
        withinGrammar: true,
        backward: (batch) => backward(batch, { ...config, desirableWeight }, ctx),
      });
    },
  }));
}

function load(inputs: AlgorithmInputs, config: Config) {
  return readSources("kto", config, inputs, async (examples, skip) => {
    const items: Rated[] = [];
    for await (const { source, replies, reward, rejected } of examples) {
      const praised = uncorrected(replies);
      if (rejected) skip(source, "it is a correction or a pair, which is for dpo().");
      else if (typeof reward !== "number") skip(source, "it has no reward, to make it a thumbs up or down.");
      else if (reward < config.minReward) items.push({ source, replies, isDesirable: false });
      else if (praised.length > 0) items.push({ source, replies: praised, isDesirable: true });
      else skip(source, "it has a thumbs up, but has also been corrected.");
    }
    return items;
  });
}

async function backward(batch: Encoded<Rated>[], config: Config & { desirableWeight: number }, ctx: AlgorithmContext) {
  const { beta, desirableWeight, undesirableWeight } = config;
  const matched = batch.map(({ rows }) => rows);
  const { ratios } = await logRatios([...matched, ...mismatched(matched, ctx.policy.info.contextLength)], ctx);
  const kl = batch.length > 1 ? Math.max(0, mean(ratios.slice(batch.length))) : 0;

  const terms = batch.map(({ rows, isDesirable }, i) => {
    const ratio = ratios[i] as number;
    const [sign, weight] = isDesirable ? [1, desirableWeight] : [-1, undesirableWeight];
    const value = sigmoid(sign * beta * (ratio - kl));
    const slope = (-weight * sign * beta * value * (1 - value)) / batch.length;
    return { rows, slope, loss: weight * (1 - value), isDesirable, reward: beta * ratio };
  });
  await backpropagate(terms, ctx);

  const rewardOf = (name: string, wanted: boolean) => {
    const rewards = terms.filter(({ isDesirable }) => isDesirable === wanted).map(({ reward }) => reward);
    return rewards.length > 0 && { [name]: mean(rewards) };
  };
  return {
    loss: mean(terms.map(({ loss }) => loss)),
    metrics: { "kto/kl": kl, ...rewardOf("kto/desirable", true), ...rewardOf("kto/undesirable", false) },
  };
}

/**
 * Each example's prompts, with the replies of the example before it. Their mean r is the paper's estimate of the KL,
 * which needs no sampling. A batch of one has no such pair.
 */
function mismatched(examples: Row[][], contextLength: number): Row[][] {
  if (examples.length < 2) return [];
  return examples.map((own, i) =>
    (examples.at(i - 1) as Row[]).map(({ response, allowed }, turn) => {
      const { prompt } = (own[turn] ?? own.at(-1)) as Row;
      const room = contextLength - prompt.length;
      return { prompt, response: response.slice(0, room), allowed: allowed?.slice(0, room) };
    }),
  );
}
