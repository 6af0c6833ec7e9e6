import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Engine, ImageFiles, Lora, ReplyRequest, Source } from "@agl/policy-core";
import {
  type Base,
  CHECKPOINT,
  cancelled,
  checkSameLora,
  readAdapterConfig,
  readProgress,
  replaceFile,
  takingTurns,
  writeAdapterConfig,
  writeModelConfig,
  writeProgress,
} from "@agl/policy-core/internal";
import type { Row, Scores } from "@agl/types";
import { decodeFloats, microBatches, Share } from "./batches.js";
import type { Cluster } from "./cluster.js";
import type { Peer, Step } from "./peer.js";

interface Parts {
  cluster: Cluster;
  workers: Peer[];
  base: Base;
  source: Source;
  /** Null for full weights. */
  lora: Lora | null;
  microBatchTokens: number;
  /** The text of each file that describes the model's processor, by name. */
  processorFiles: Record<string, string>;
}

export type Learner = ReturnType<typeof createLearner>;

/** The workers as one sharded model. They read and write the tensors of a checkpoint, and the rest is done here. */
export function createLearner({ cluster, workers, base, source, lora, microBatchTokens, processorFiles }: Parts) {
  // A sampler may ask for scores at any time, and those must not come between a forward pass and its backward pass.
  const inTurn = takingTurns();
  const weightsFile = lora ? CHECKPOINT.adapter : CHECKPOINT.model;

  const onEach = <Result>(method: string, args: (rank: number) => object) =>
    cluster.whileAlive(() => Promise.all(workers.map((worker, rank) => worker.call<Result>(method, args(rank)))));
  const onAll = async <Result>(method: string, args: object = {}) =>
    (await inTurn(() => onEach<Result>(method, () => args)))[0] as Result;
  const write = (method: string, file: string, args: object = {}) =>
    replaceFile(file, (path) => onAll(method, { path, ...args }));

  async function pass(
    method: string,
    { rows, images, ...args }: { rows: Row[]; images?: ImageFiles; entropy?: boolean; weights?: string },
    signal?: AbortSignal,
  ) {
    if (signal?.aborted) throw cancelled(signal);
    const shares = workers.map((_, rank) => new Share(rows, rank, workers.length));
    const answers = await onEach<string>(method, (rank) => ({ ...args, ...shares[rank]?.inputs(images) }));
    const scores: Scores[] = [];
    for (const [rank, answer] of answers.entries()) shares[rank]?.readScores(answer, args.entropy ?? false, scores);
    return { shares, scores };
  }

  const verbs: Pick<Engine, "batches" | "score" | "learn" | "settle" | "optimStep" | "restart"> = {
    batches: (rows) => microBatches(rows, workers.length, microBatchTokens),
    score: (batch, signal) => inTurn(async () => (await pass("score", batch, signal)).scores),
    learn: (batch, derive, signal) =>
      inTurn(async () => {
        const { shares, scores } = await pass("forward", batch, signal);
        let derivatives: string[] = [];
        try {
          const all = derive(scores);
          derivatives = shares.map((share) => share.writeDerivatives(all, batch.entropy));
        } finally {
          await onEach("backward", (rank) => ({ derivatives: derivatives[rank] ?? null }));
        }
      }),
    settle: (keep) => onAll("settle", { keep }),
    restart: () => onAll("restart"),
    async optimStep({ learningRate, weightDecay, maxGradNorm }) {
      // JSON turns an infinite norm into null, which the worker takes as no limit.
      const settings = { learning_rate: learningRate, weight_decay: weightDecay, max_norm: maxGradNorm };
      const [gradNorm = Number.NaN] = decodeFloats(await onAll("optim_step", settings));
      return { gradNorm, applied: Number.isFinite(gradNorm) };
    },
  };

  /** What other programs need beside the weights. They must prepare images as training did. */
  async function writeConfigs(dir: string, adapter: Lora | null): Promise<void> {
    await (adapter ? writeAdapterConfig(dir, adapter, base) : writeModelConfig(dir, source));
    for (const [name, text] of Object.entries(processorFiles)) {
      await replaceFile(join(dir, name), (path) => writeFile(path, text));
    }
  }

  /** The trainable weights, as a PEFT adapter or a whole model. */
  async function writeWeights(dir: string): Promise<void> {
    await write("write_weights", join(dir, weightsFile));
    await writeConfigs(dir, lora);
  }

  return {
    verbs,
    lora,
    writeWeights,

    /** What the workers' own sampler would have said of a reply that was sampled elsewhere. */
    retrace(row: Row, { temperature, topP, topK, topLogprobs = 0 }: ReplyRequest): Promise<Step[]> {
      const filters = temperature > 0 ? { top_p: topP, top_k: topK } : { top_p: 1, top_k: 0 };
      const args = (rank: number) => ({
        ...new Share([row], rank, workers.length).inputs(),
        ...filters,
        top_logprobs: topLogprobs,
      });
      return inTurn(async () => (await onEach<Step[]>("retrace", args))[0] as Step[]);
    },

    /** Makes the learner's weights the published ones, in the workers. */
    publish: () => onAll<void>("publish"),

    async writeModel(dir: string, precision: "float32" | "bfloat16"): Promise<void> {
      await write("write_model", join(dir, CHECKPOINT.model), { precision });
      await writeConfigs(dir, null);
    },

    async save(dir: string, version: number): Promise<void> {
      await writeWeights(dir);
      await write("write_moments", join(dir, CHECKPOINT.moments));
      await writeProgress(dir, { version, optimizerSteps: await onAll("count_steps") });
    },

    /** Resolves to the checkpoint's version. */
    async load(dir: string): Promise<number> {
      const { version, optimizerSteps: steps } = await readProgress(dir);
      if (lora)
        checkSameLora(dir, await readAdapterConfig(dir, { experts: true }), { rank: lora.rank, alpha: lora.alpha });
      await onAll("load", { weights: join(dir, weightsFile), moments: join(dir, CHECKPOINT.moments), steps });
      return version;
    },
  };
}
