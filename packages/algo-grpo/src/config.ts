import { type Chat, isObject, type Loss, type Sampling } from "@agl/types";
import { optimizerShape, withoutUndefined } from "@agl/utils";
import { z } from "zod";
import type { Advantage, FinishedGroup, TrainingRow } from "./rows.js";

/** Sees a step's groups, and answers for each rollout of each. */
export type AdvantageFunction = (groups: FinishedGroup[]) => Advantage[][] | Promise<Advantage[][]>;

/** The right reply to a task's first call, chats whose replies solve it, or null if there is none. */
// biome-ignore lint/suspicious/noExplicitAny: the type of a task is the config's.
export type Demonstrate = (task: any) => Demonstration | Promise<Demonstration>;
type Demonstration = string | Chat[] | null | undefined;

const count = z.int().min(1);
const discount = z.number().gt(0).max(1);
const nameOrFunction = <F, const Names extends string[]>(...names: Names) =>
  z.union(
    [z.enum(names), z.custom<F>((value) => typeof value === "function")],
    `expected ${names.map((name) => `"${name}"`).join(", ")} or a function`,
  );

const optionsSchema = z.strictObject({
  preset: z
    .enum(["dr-grpo", "rloo", "dapo", "gspo", "gigpo"])
    .optional()
    .describe("Other defaults, for a published variant."),
  steps: count.optional().describe("20 unless `epochs` is set."),
  epochs: z.number().positive().optional().describe("Passes over the training tasks, unless `steps` is set."),
  tasksPerStep: count.default(8),
  groupSize: count.default(8).describe("Rollouts per task. 1 needs an `advantage` function."),
  taskChoice: z
    .enum(["shuffled", "difficulty"])
    .default("shuffled")
    .describe("`difficulty` draws a task less often while it nearly always, or hardly ever, passes."),
  adaptiveRounds: count
    .default(1)
    .describe("The most times that a task's group is sampled, until it has both passes and failures."),
  adaptiveKeep: z
    .int()
    .min(2)
    .multipleOf(2)
    .default(4)
    .describe("How many of those rollouts train, half of them passes."),
  demonstration: z
    .custom<Demonstrate>((value) => typeof value === "function", "expected a function")
    .optional()
    .describe("Gives a task's solution, which is imitated when none of its rollouts passes."),

  temperature: z.number().positive().default(1).describe("In training, this and the next two replace the agent's own."),
  topP: z.number().gt(0).max(1).default(1),
  topK: z.int().min(0).default(0).describe("0 turns it off."),
  maxTokens: count.optional().describe("For each call in training. Unset, and in validation, the agent's own holds."),

  advantage: nameOrFunction<AdvantageFunction, ["grpo", "rloo", "maxrl", "gigpo"]>("grpo", "rloo", "maxrl", "gigpo")
    .default("grpo")
    .describe("`rloo` leaves a reward out of its own baseline, `maxrl` divides by μ, and `gigpo` also compares turns."),
  stepWeight: z
    .number()
    .min(0)
    .default(1)
    .describe("For `gigpo`: the weight of a turn's advantage beside its rollout's."),
  stepDiscount: discount.default(0.95).describe("For `gigpo`: γ in the return from a turn."),
  turnDiscount: discount.default(1).describe("A reward above 0 is multiplied by this for each model call."),
  advantageLevel: z
    .enum(["rollout", "row"])
    .default("rollout")
    .describe("With `row`, a rollout enters μ and σ once for each row."),
  normalizeByStd: z.boolean().default(true).describe("Whether an advantage is divided by σ + ε."),
  stdDdof: z.literal([0, 1]).default(1).describe("1 for the sample σ, 0 for the population's."),
  advEps: z.number().min(0).default(1e-6).describe("That ε."),
  missingReward: z
    .union([z.literal("exclude"), z.number()], 'expected "exclude" or a number')
    .default("exclude")
    .describe("Leaves out a rollout with no reward, or scores it so."),
  dynamicSampling: z.boolean().default(false).describe("Replaces each tied group with a fresh task."),
  overlongBuffer: count.optional().describe("The last so many of `maxTokens` cost reward."),
  overlongFactor: z.number().min(0).default(1).describe("The cost of using the whole buffer."),

  rowLevel: z
    .enum(["trajectory", "transition"])
    .default("trajectory")
    .describe("`transition` makes a row of each call."),
  maxPromptTokens: count.optional().describe("A call with a longer prompt is dropped. Unset, the context length."),
  maxRowTokens: count.optional().describe("A call that needs a longer row is dropped. Unset, the context length."),
  maskTruncated: z.boolean().default(false).describe("Leaves replies cut by length out of the loss."),

  loss: nameOrFunction<Loss<TrainingRow>, ["clipped"]>("clipped").default("clipped"),
  ratioLevel: z.enum(["token", "sequence"]).default("token").describe("`sequence` is the geometric mean over a row."),
  clipLow: z.number().gt(0).max(1).default(0.2).describe("Clips the policy ratio below at 1 − this."),
  clipHigh: z.number().gt(0).default(0.2).describe("Clips the policy ratio above at 1 + this."),
  dualClip: z
    .number()
    .gt(1)
    .nullable()
    .default(3)
    .describe("Caps the ratio where the advantage is negative. Null turns it off."),
  lossAgg: z
    .enum(["per-rollout-mean", "token-mean", "seq-mean-token-mean", "seq-mean-token-sum", "seq-mean-token-sum-norm"])
    .default("per-rollout-mean")
    .describe("How the tokens' losses are averaged."),
  klCoef: z.number().min(0).default(0).describe("For the KL to the run's first weights, which costs one more pass."),
  klType: z.enum(["k1", "k2", "k3"]).default("k3").describe("The estimator of that KL."),
  entropyCoef: z
    .number()
    .min(0)
    .default(0)
    .describe("A bonus for the entropy over all the tokens that could have been sampled."),
  oldLogProbs: z
    .enum(["recompute", "sampler"])
    .default("recompute")
    .describe("Where the ratio's denominator comes from."),
  tis: z.enum(["token", "off"]).default("token").describe("Truncated importance sampling."),
  tisCap: z.number().min(1).default(2).describe("The largest weight that it gives."),

  miniBatchRollouts: count.optional().describe("Rollouts in one update. Unset, a step makes one update."),
  updateEpochs: count.default(1).describe("Passes over a step's batch."),
  ...optimizerShape,

  schedule: z
    .enum(["sync", "partial", "async"])
    .default("sync")
    .describe("`partial` and `async` do not wait for slow rollouts."),
  poolSize: count.optional().describe("Groups in flight or waiting. Unset, twice `tasksPerStep`."),
  maxStaleness: z.int().min(0).default(2).describe("How many publishes old a group may be when it trains."),
  tailPolicy: z.enum(["carry", "drop"]).default("carry").describe("What an update does to unfinished rollouts."),
  syncInterval: count.default(1).describe("Steps between publishes. A validation also publishes."),
});
export type GrpoOptions = z.input<typeof optionsSchema>;
export type GrpoConfig = z.output<typeof optionsSchema>;

export function samplingOf({ temperature, topP, topK, maxTokens }: GrpoConfig): Sampling {
  return { temperature, topP, topK, maxTokens };
}

const PRESETS: Record<string, GrpoOptions> = {
  "dr-grpo": { normalizeByStd: false, lossAgg: "seq-mean-token-sum-norm" },
  rloo: { advantage: "rloo", lossAgg: "seq-mean-token-sum" },
  dapo: { clipHigh: 0.28, dualClip: 10, lossAgg: "token-mean", dynamicSampling: true },
  gspo: { ratioLevel: "sequence", clipLow: 3e-4, clipHigh: 4e-4, dualClip: null, lossAgg: "seq-mean-token-mean" },
  gigpo: { advantage: "gigpo", normalizeByStd: false },
};

function withPreset(options: GrpoOptions) {
  if (!isObject(options)) return options;
  return { ...PRESETS[String(options.preset)], ...withoutUndefined(options) };
}

const checkedSchema = optionsSchema
  .refine(
    ({ groupSize, advantage }) => groupSize > 1 || typeof advantage === "function",
    "`groupSize: 1` leaves a rollout nothing to be compared with. Use 2 or more, or give an `advantage` function",
  )
  .refine(
    ({ maxTokens, lossAgg }) => maxTokens || lossAgg !== "seq-mean-token-sum-norm",
    "Dr. GRPO's `lossAgg` divides by `maxTokens`, so set that too",
  )
  .refine(
    ({ maxTokens = 0, overlongBuffer = 0 }) => overlongBuffer <= maxTokens,
    "`overlongBuffer` is the last part of `maxTokens`, so set `maxTokens` to at least as much",
  )
  .refine(
    ({ poolSize = Infinity, tasksPerStep }) => poolSize >= tasksPerStep,
    "`poolSize` must be at least `tasksPerStep`, or no batch could fill",
  )
  .refine(
    ({ demonstration, dynamicSampling }) => !(demonstration && dynamicSampling),
    "`dynamicSampling` discards the groups that `demonstration` is for, so set it to false",
  );

export const grpoSchema = z.preprocess(withPreset, checkedSchema);

/** GRPO's options with more beside them. `defaults` may change GRPO's own, but a preset and the user's options win. */
export function extendGrpoSchema<Shape extends z.ZodRawShape>(
  shape: Shape,
  defaults: (given: Record<string, unknown>) => GrpoOptions,
) {
  const withDefaults = (options: GrpoOptions) => isObject(options) && { ...defaults(options), ...withPreset(options) };
  return z.preprocess(withDefaults, checkedSchema.extend(shape));
}
