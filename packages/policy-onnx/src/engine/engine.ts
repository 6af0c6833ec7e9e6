import { type Device, discard, type IntegerFormat } from "@agl/gpu-core/internal";
import { createMatchers } from "@agl/grammar";
import type { Engine, ImageFiles } from "@agl/policy-core";
import { type Base, finishTest } from "@agl/policy-core/internal";
import { type ChatTokenizer, loadTokenizer } from "@agl/tokenizer";
import type { Row, Tokens } from "@agl/types";
import type { Settings } from "@agl/vision-smolvlm/internal";
import { readAdapter, readCheckpoint, writeAdapter, writeCheckpoint, writeModel } from "../checkpoint.js";
import { architectureOf } from "../models/config.js";
import { type Lora, loraShapes, randomLora } from "../models/lora.js";
import { findWeights, loadModel, merged, quantized } from "../models/weights.js";
import { openSight } from "./images.js";
import { type Learning, runBatch } from "./learner.js";
import type { MemoryPlan } from "./memory.js";
import { Optimizer } from "./optimizer.js";
import { PrefixCache } from "./prefix-cache.js";
import { Sampler } from "./sampler.js";
import type { Snapshot } from "./transformer.js";

export interface EngineOptions {
  base: Base;
  dir: string;
  config: Record<string, unknown>;
  weightFiles: string[];
  weights: IntegerFormat | undefined;
  samplerPrecision: "float32" | "int8";
  lora: Lora;
  from: string | undefined;
  /** For a model that sees. */
  vision: Settings | undefined;
  threads: number | undefined;
  memory: MemoryPlan;
  /** Whether it may be asked to learn from what it samples. */
  learns: boolean;
  seed: number;
}

/** What runs beside the device. The caller's thread does the rest. */
export type DeviceEngine = Omit<Engine, "vision" | "batches">;

type Batch = { rows: Row[]; images?: ImageFiles };

export type Frozen = Awaited<ReturnType<typeof loadFrozen>>;

/** What does not depend on an adapter, and so is loaded once for all the engines of a thread. */
export async function loadFrozen(device: Device, options: EngineOptions) {
  const architecture = architectureOf(options.base.model, options.config);
  const stored = await findWeights(architecture, options.weightFiles);
  const weights = options.weights ? quantized(architecture, stored, options.weights) : stored;
  const model = await loadModel(device, architecture, weights);
  const samplersModel =
    options.samplerPrecision === "int8"
      ? await loadModel(device, architecture, quantized(architecture, stored, "int8"))
      : model;
  const sight = options.vision && (await openSight(architecture, { ...options, vision: options.vision }));
  // Only stop strings and grammars need text in this thread.
  let loaded: Promise<ChatTokenizer> | undefined;
  const tokenizer = () => (loaded ??= loadTokenizer(options.dir));
  /** Each engine's way to its present sampler. */
  const samplers = new Set<() => Sampler>();
  return { weights, model, samplersModel, sight, tokenizer, startMatcher: createMatchers(tokenizer), samplers };
}

export async function openEngine(device: Device, options: EngineOptions, shared?: Frozen): Promise<DeviceEngine> {
  const { base, lora, memory, from } = options;
  const frozen = shared ?? (await loadFrozen(device, options));
  const { model, samplersModel, sight, tokenizer, startMatcher, samplers } = frozen;
  const { architecture } = model;

  const shapes = loraShapes(architecture, lora);
  const optimizer = new Optimizer(device, shapes);
  await optimizer.restore({ adapter: from ? await readAdapter(from, lora, shapes) : randomLora(shapes, options.seed) });
  const snapshot = async (): Promise<Snapshot> => ({
    matrices: await optimizer.snapshot(),
    scale: lora.alpha / lora.rank,
  });
  let initial = await snapshot();
  let learner = initial;

  // A GPU repeats a forward pass sooner than it gathers one's activations.
  const shares = options.learns && samplersModel === model && device.name === "cpu";
  const retired = new Set<Sampler>();
  // Keys and values depend on the adapter, so the engines of a thread divide the room for a cache among them.
  const share = () => Math.floor(memory.cacheTokens / Math.max(1, samplers.size));
  const newCache = () => new PrefixCache(samplersModel, { ...memory, cacheTokens: share() });
  // A new sampler starts with an empty cache. The old one finishes its requests on its own snapshot of the weights.
  function serve(version: number, previous?: Sampler): Sampler {
    const records = shares && !previous?.overlapped;
    previous?.retire();
    if (previous) retired.add(previous);
    return new Sampler(newCache, learner, version, records);
  }
  let sampler = serve(0);
  const current = () => sampler;
  samplers.add(current);

  /** A cache that the sampler filled with the learner's own weights. */
  let inherited: PrefixCache | undefined;
  let isLearning = false;
  function inherit(cache: PrefixCache | undefined): void {
    inherited?.free();
    inherited = cache;
  }

  /** Takes the sampler's cache if it has activations to offer, and else frees it to make room. */
  function relieveSampler(): void {
    const cache = sampler.handOver();
    if (cache?.tapes.size && sampler.weights === learner) inherit(cache);
    else cache?.free();
  }

  async function run(weights: Snapshot, { rows, images }: Batch, signal?: AbortSignal, learning?: Learning) {
    const features = images && (await sight?.featuresOf(images, signal));
    if (inherited?.tapes.size === 0) inherit(undefined);
    const cache = (weights === learner && inherited) || new PrefixCache(model, memory);
    try {
      return await runBatch({ weights, cache, features, signal }, rows, learning);
    } finally {
      if (cache !== inherited) cache.free();
    }
  }

  /** Snapshots that a sampler may still be reading. A GPU frees nothing by itself. */
  const replaced = new Set<Snapshot>();
  async function weightsChanged(): Promise<void> {
    inherit(undefined);
    replaced.add(learner);
    learner = await snapshot();
    for (const old of retired) if (!old.busy) retired.delete(old);
    const needed = [initial, ...[sampler, ...retired].map(({ weights }) => weights)];
    for (const old of replaced)
      if (!needed.includes(old) && replaced.delete(old)) device.free(Object.values(old.matrices));
  }

  return {
    async sample({ images, ...request }, signal, onToken) {
      const features = images && (await sight?.featuresOf(images, signal));
      const test = finishTest(request, request.stop.length > 0 ? (await tokenizer()).decode : () => "");
      const finished = (tokens: Tokens) => {
        onToken?.(tokens.at(-1) as number);
        return test(tokens);
      };
      const matcher = request.grammar === undefined ? undefined : await startMatcher(request.grammar);
      if (isLearning || inherited) sampler.overlapped = true;
      for (const other of samplers) if (other !== current) other().trim(share());
      return sampler.sample({ ...request, features, matcher, finished, signal }).finally(matcher?.close);
    },

    score({ weights, ...batch }, signal) {
      const chosen = { learner, published: sampler.weights, initial }[weights];
      if (chosen === learner) relieveSampler();
      return run(chosen, batch, signal);
    },

    async learn({ entropy, ...batch }, derive, signal) {
      relieveSampler();
      isLearning = true;
      await run(learner, batch, signal, { entropy, derive, gradients: optimizer.pending }).finally(() => {
        isLearning = false;
      });
    },

    settle: (keep) => optimizer.settle(keep),

    async optimStep(settings) {
      const result = await optimizer.step(settings);
      if (result.applied) await weightsChanged();
      return result;
    },

    async restart() {
      optimizer.reset();
      replaced.add(initial);
      initial = learner;
    },

    async publish() {
      inherit(undefined);
      sampler = serve(sampler.version + 1, sampler);
      return sampler.version;
    },

    async save(target) {
      const [adapter, mean, square] = [
        await optimizer.download("adapter"),
        await optimizer.download("mean"),
        await optimizer.download("square"),
      ];
      const progress = { version: sampler.version, optimizerSteps: optimizer.steps };
      await writeCheckpoint(target, { adapter, mean, square, ...progress }, lora, base);
      await sight?.writeProcessor(target);
      discard(...[adapter, mean, square].flatMap(Object.values));
    },

    async load(source) {
      const checkpoint = await readCheckpoint(source, lora, shapes);
      await optimizer.restore(checkpoint);
      await weightsChanged();
      sampler = serve(checkpoint.version, sampler);
      return sampler.version;
    },

    async export(target, whole) {
      const adapter = await optimizer.download("adapter");
      await (whole
        ? writeModel(target, merged({ ...frozen.weights, ...sight?.weights }, adapter, lora), options)
        : writeAdapter(target, adapter, lora, base));
      await sight?.writeProcessor(target);
    },

    async close() {
      samplers.delete(current);
      inherit(undefined);
      sampler.retire();
    },
  };
}
