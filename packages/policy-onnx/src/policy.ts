import { existsSync } from "node:fs";
import { join } from "node:path";
import { DEVICE_NAMES } from "@agl/gpu-core/internal";
import { commonOptions, createPolicy, type Engine, findModel } from "@agl/policy-core";
import {
  CHECKPOINT,
  cancellable,
  checkContextLength,
  checkFingerprints,
  DEFAULT_LORA,
  identifyBase,
  imageSizeSchema,
  LORA_LEARNING_RATE,
  loraSchema,
  startingPoint,
  weightFiles,
  withFingerprints,
} from "@agl/policy-core/internal";
import { TOKENIZER_FILES } from "@agl/tokenizer";
import { openTokenizer } from "@agl/tokenizer/internal";
import { AglError, definePlugin, type OpenOptions, type Policy, type PolicyPlugin } from "@agl/types";
import { z } from "zod";
import { readLora } from "./checkpoint.js";
import type { DeviceEngine } from "./engine/engine.js";
import { loadVisionPlugin } from "./engine/images.js";
import { gigabytes, type MemoryPlan, machineBytes, planMemory } from "./engine/memory.js";
import { microBatches } from "./engine/prefix-tree.js";
import { architectureOf, storedBytes, storedType } from "./models/config.js";
import { targetsOf } from "./models/lora.js";
import { EngineThread, type RemoteEngine } from "./thread.js";

const optionsSchema = z
  .strictObject({
    ...commonOptions,
    lora: loraSchema(z.string().min(1)).optional(),
    weights: z
      .enum(["int8", "int4"])
      .optional()
      .describe("Quantises the frozen weights as they are read. Unset, they keep the precision of their files."),
    device: z
      .enum([...DEVICE_NAMES, "auto"])
      .default("cpu")
      .describe("`auto` times each device that opens, and takes the fastest."),
    threads: z.int().min(1).max(1024).optional().describe("For the CPU's kernels. Unset, one for each core, up to 16."),
    arithmetic: z
      .enum(["float32", "bfloat16"])
      .optional()
      .describe("Of the native kernels' products. Unset, `bfloat16` for a model stored so, on AVX-512 BF16."),
    samplerPrecision: z
      .enum(["float32", "int8"])
      .default("float32")
      .describe("`int8` samples from a second, rounded copy of the frozen weights. Learning stays exact."),
    imageSize: imageSizeSchema.describe(
      "Each image is scaled until its longer side has this many pixels. Unset, that of `from`, or else the model's.",
    ),
    microBatchTokens: z.int().min(1).optional().describe("Distinct tokens trained at once. Unset, memory decides."),
  })
  .refine(({ weights, samplerPrecision }) => !weights || samplerPrecision === "float32", {
    path: ["samplerPrecision"],
    error: "With `weights`, sampling and learning share one quantised copy. Leave this unset",
  });

export type OnnxPolicyOptions = z.input<typeof optionsSchema>;
type Options = z.output<typeof optionsSchema>;

/** A language model that samples and trains LoRA weights inside this process. */
export function onnxPolicy(options: OnnxPolicyOptions): PolicyPlugin {
  return definePlugin("onnxPolicy", optionsSchema, options, (checked) => ({
    embedded: true,
    ...cancellable((context) => open(checked, context)),
    ...(checked.arithmetic !== "float32" && { exportCheck: exportCheck(checked) }),
  }));
}

/** Rounded arithmetic would blur the comparison of an export with what was trained. */
function exportCheck(options: Options): PolicyPlugin["exportCheck"] {
  const exact = (changes = {}) => onnxPolicy({ ...options, arithmetic: "float32", ...changes });
  const whole = (model: string) => exact({ model, from: undefined, weights: undefined });
  return {
    trained: exact,
    exported: (dir) => (existsSync(join(dir, CHECKPOINT.adapter)) ? exact({ from: dir }) : whole(dir)),
  };
}

/** Where each policy runs, for another adapter on the same weights to join it. */
const hosts = new WeakMap<Policy, { thread: EngineThread; loaded: string }>();

/** Whatever can be refused is refused before the weights are downloaded. */
async function open(options: Options, context: OpenOptions): Promise<Policy> {
  const { model, revision, toolFormat, thinking, weights, samplerPrecision, threads } = options;
  const { seed, log, signal } = context;
  const from = await startingPoint(options.from, context);
  const stored = from ? await readLora(from) : { ...DEFAULT_LORA, targets: undefined };

  const source = await findModel(model, revision, context);
  const { dir, config } = source;
  const architecture = architectureOf(model, config);
  checkContextLength(options.contextLength, model, architecture.maxPositions);
  if (options.imageSize && !architecture.vision) {
    throw new AglError("AGL_INVALID_OPTION", `\`imageSize\` is set, but ${model} reads only text. Leave it unset.`);
  }
  const plugin = architecture.vision && (await loadVisionPlugin());
  const vision = await plugin?.readSettings(source, { imageSize: options.imageSize, from });
  const lora = {
    excluded: architecture.vision && `(${architecture.vision.join("|")}).*`,
    rank: options.lora?.rank ?? stored.rank,
    alpha: options.lora?.alpha ?? stored.alpha,
    // An adapter with targets that the model lacks is refused as it is read.
    targets: targetsOf(
      architecture,
      options.lora?.targets ?? stored.targets?.filter((name) => targetsOf(architecture).includes(name)),
    ),
  };

  const arithmetic = options.arithmetic ?? (storedType(config) === "bfloat16" ? "fastest" : "float32");
  // Everything that decides what a thread loads, and how it computes.
  const loaded = JSON.stringify([dir, weights, samplerPrecision, options.device, threads, arithmetic, vision]);
  const host = context.beside
    ?.map((other) => hosts.get(other))
    .find((found) => found?.loaded === loaded && found.thread.isOpen);
  const thread = host?.thread ?? new EngineThread();
  const remote = thread.join();
  const stop = () => remote.close();
  signal?.addEventListener("abort", stop);
  try {
    const device = await remote.method("chooseDevice")({ device: options.device, threads, arithmetic });
    const memory = planMemory(
      architecture,
      lora,
      device.widensWeights ? 4 : storedBytes(config),
      machineBytes() - (vision?.bytes ?? 0),
      options,
    );
    const { contextLength } = memory;
    if (device.fallback && !host) log.info(`The engine runs on ONNX Runtime, which is slower. ${device.fallback}`);
    const placement = `${model} runs on the ${device.name} device (${device.description}), with a context of ${contextLength} tokens, in up to about ${gigabytes(memory.bytes + (vision?.bytes ?? 0))}.`;
    log[options.device === "auto" ? "info" : "debug"](placement);
    await Promise.all(TOKENIZER_FILES.map(source.fetch));
    const files = await weightFiles(model, source);
    const identity = { ...(await identifyBase(model, source, files)), weights };
    if (from) await checkFingerprints(from, identity);
    const settings = {
      base: { model, revision },
      dir,
      config,
      weights,
      learns: !context.sampleOnly,
      lora,
      from,
      vision,
      threads,
      memory,
      samplerPrecision,
      seed,
    };
    const [, tokenizer] = await Promise.all([
      remote.method("open")({ ...settings, weightFiles: files }),
      openTokenizer(dir, { toolFormat, thinking }, context.log),
    ]);
    const info = { model, contextLength, learningRate: LORA_LEARNING_RATE };
    const engine = withFingerprints(
      { ...engineIn(remote, memory), vision: vision && plugin?.visionOf(vision) },
      identity,
    );
    const policy = createPolicy({
      // Other programs would put an adapter on the unrounded weights, so a quantised model is exported whole.
      engine: weights ? { ...engine, export: (target) => engine.export(target, true) } : engine,
      tokenizer,
      info,
      vocabulary: architecture.vocabulary,
      seed,
      constrain: options.constrain,
      sampleOnly: context.sampleOnly,
    });
    hosts.set(policy, { thread, loaded });
    return policy;
  } catch (error) {
    await stop();
    throw error;
  } finally {
    signal?.removeEventListener("abort", stop);
  }
}

function engineIn(remote: RemoteEngine, memory: MemoryPlan): Engine {
  const verbs = [
    "sample",
    "score",
    "learn",
    "settle",
    "optimStep",
    "restart",
    "publish",
    "save",
    "load",
    "export",
  ] as const;
  return {
    ...(Object.fromEntries(verbs.map((name) => [name, remote.method(name)])) as DeviceEngine),
    batches: (rows) => microBatches(rows, memory),
    close: remote.close,
  };
}
