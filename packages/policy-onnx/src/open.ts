import {
  cancellable,
  checkContextLength,
  checkFingerprints,
  createPolicy,
  DEFAULT_LORA,
  type Engine,
  findModel,
  identifyBase,
  LORA_LEARNING_RATE,
  startingPoint,
  weightFiles,
  withFingerprints,
} from "@agl/policy-core";
import { loadTokenizer, TOKENIZER_FILES } from "@agl/tokenizer";
import { definePlugin, type OpenOptions, type Policy, type PolicyPlugin } from "@agl/types";
import { readLora } from "./checkpoint.js";
import { gigabytes, type MemoryPlan, machineBytes, planMemory } from "./engine/memory.js";
import { microBatches } from "./engine/prefix-tree.js";
import { PROJECTIONS } from "./families/family.js";
import { architectureOf } from "./model/architecture.js";
import { type OnnxPolicyOptions, type Options, optionsSchema } from "./options.js";
import { EngineThread } from "./thread.js";

/** A language model that samples and trains LoRA weights inside this process. */
export function onnxPolicy(options: OnnxPolicyOptions): PolicyPlugin {
  return definePlugin("onnxPolicy", optionsSchema, options, (checked) =>
    cancellable((context) => open(checked, context)),
  );
}

/** Whatever can be refused is refused before the weights are downloaded. */
async function open(options: Options, context: OpenOptions): Promise<Policy> {
  const { model, revision, toolFormat, thinking, samplerPrecision } = options;
  const { seed, log, signal } = context;
  const from = await startingPoint(options.from, context);
  const { rank, alpha, targets } = from ? await readLora(from) : { ...DEFAULT_LORA, targets: PROJECTIONS };
  const lora = {
    rank: options.lora?.rank ?? rank,
    alpha: options.lora?.alpha ?? alpha,
    targets: PROJECTIONS.filter((name) => (options.lora?.targets ?? targets).includes(name)),
  };

  const source = await findModel(model, revision, context);
  const { dir, config } = source;
  const architecture = architectureOf(model, config);
  checkContextLength(options.contextLength, model, architecture.maxPositions);
  const memory = planMemory(architecture, lora, machineBytes(), options);
  const { contextLength } = memory;

  const thread = new EngineThread();
  const stop = () => thread.close();
  signal?.addEventListener("abort", stop);
  try {
    const device = await thread.call("probe", options.device, signal);
    const placement = `${model} runs on the ${device} device, with a context of ${contextLength} tokens, in up to about ${gigabytes(memory.bytes)}.`;
    log[options.device === "auto" ? "info" : "debug"](placement);
    await Promise.all(TOKENIZER_FILES.map(source.fetch));
    const files = await weightFiles(model, source);
    const identity = await identifyBase(model, source, files);
    if (from) await checkFingerprints(from, identity);
    const settings = {
      base: { model, revision },
      dir,
      config,
      architecture,
      lora,
      from,
      memory,
      samplerPrecision,
      seed,
    };
    const [, tokenizer] = await Promise.all([
      thread.call("open", { ...settings, weightFiles: files }),
      loadTokenizer(dir, { toolFormat, thinking }),
    ]);
    const info = { model, contextLength, learningRate: LORA_LEARNING_RATE };
    return createPolicy({
      engine: withFingerprints(engineIn(thread, memory), identity),
      tokenizer,
      info,
      vocabulary: architecture.vocabulary,
      seed,
    });
  } catch (error) {
    await stop();
    throw error;
  } finally {
    signal?.removeEventListener("abort", stop);
  }
}

function engineIn(thread: EngineThread, memory: MemoryPlan): Engine {
  return {
    sample: (request, signal, onToken) => thread.call("sample", request, signal, onToken),
    batches: (rows) => microBatches(rows, memory),
    score: (batch, signal) => thread.call("score", batch, signal),
    learn: async (batch, derive, signal) =>
      thread.call("backward", derive(await thread.call("forward", batch, signal)), signal),
    settle: (keep) => thread.call("settle", keep),
    optimStep: (settings) => thread.call("optimStep", settings),
    publish: () => thread.call("publish", undefined),
    save: (dir) => thread.call("save", dir),
    load: (dir) => thread.call("load", dir),
    export: (target, merged) => thread.call("export", { target, merged }),
    close: () => thread.close(),
  };
}
