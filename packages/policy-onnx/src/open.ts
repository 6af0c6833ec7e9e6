import { resolve } from "node:path";
import { loadTokenizer, TOKENIZER_FILES } from "@agl/tokenizer";
import { AglError, definePlugin, type OpenOptions, type Policy, type PolicyPlugin } from "@agl/types";
import { z } from "zod";
import { readLora } from "./checkpoint.js";
import { gigabytes, machineBytes, planMemory } from "./engine/memory.js";
import { PROJECTIONS } from "./families/family.js";
import { readJson } from "./files.js";
import { findModel, weightFiles } from "./hub/source.js";
import { architectureOf } from "./model/architecture.js";
import type { Lora } from "./model/lora.js";
import { type OnnxPolicyOptions, type Options, optionsSchema } from "./options.js";
import { createPolicy } from "./policy.js";
import { cancelled, EngineThread } from "./thread.js";

const DEFAULT_LORA: Lora = { rank: 8, alpha: 8, targets: PROJECTIONS };

/** A language model that samples and trains LoRA weights inside this process. */
export function onnxPolicy(options: OnnxPolicyOptions): PolicyPlugin {
  return definePlugin("onnxPolicy", optionsSchema, options, (checked) => ({
    open: (context: OpenOptions) =>
      open(checked, context).catch((error) => {
        throw context.signal?.aborted ? cancelled(context.signal) : error;
      }),
  }));
}

/** Whatever can be refused is refused before the weights are downloaded. */
async function open(options: Options, context: OpenOptions): Promise<Policy> {
  const { model, revision, toolFormat, thinking } = options;
  const { seed, log, signal, root = ".", findCheckpoint = async (dir) => dir } = context;
  const from = options.from && (await findCheckpoint(resolve(root, options.from)));
  const { rank, alpha, targets } = from ? await readLora(from) : DEFAULT_LORA;
  const lora = {
    rank: options.lora?.rank ?? rank,
    alpha: options.lora?.alpha ?? alpha,
    targets: PROJECTIONS.filter((name) => (options.lora?.targets ?? targets).includes(name)),
  };

  const source = await findModel(model, revision, context);
  const config = await readJson(resolve(source.dir, "config.json"), z.looseObject({}), "Name a model's own folder.");
  const architecture = architectureOf(model, config);
  if ((options.contextLength ?? 0) > architecture.maxPositions) {
    const problem = `\`contextLength\` is ${options.contextLength}, but ${model} reads at most ${architecture.maxPositions} tokens.`;
    throw new AglError("AGL_INVALID_OPTION", `onnxPolicy(): ${problem} Lower it or leave it unset.`);
  }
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
    const { dir } = source;
    const engine = { base: { model, revision }, dir, architecture, lora, from, memory, seed };
    const [, tokenizer] = await Promise.all([
      thread.call("open", { ...engine, weightFiles: await weightFiles(model, source) }),
      loadTokenizer(dir, { toolFormat, thinking }),
    ]);
    return createPolicy({ thread, tokenizer, model, contextLength, vocabulary: architecture.vocabulary, memory, seed });
  } catch (error) {
    await stop();
    throw error;
  } finally {
    signal?.removeEventListener("abort", stop);
  }
}
