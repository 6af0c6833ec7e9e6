import { existsSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createPolicy, findModel, type Lora, type Vision } from "@agl/policy-core";
import {
  CHECKPOINT,
  cancellable,
  checkContextLength,
  checkFingerprints,
  checkSameLora,
  DEFAULT_LORA,
  identifyBase,
  LORA_LEARNING_RATE,
  readAdapterConfig,
  readImageProcessor,
  startingPoint,
  weightFiles,
  withFingerprints,
} from "@agl/policy-core/internal";
import { TOKENIZER_FILES } from "@agl/tokenizer";
import { openTokenizer } from "@agl/tokenizer/internal";
import { AglError, definePlugin, type OpenOptions, type Policy, type PolicyPlugin } from "@agl/types";
import { pythonNames } from "@agl/utils";
import { checkNodes } from "./check.js";
import { Cluster } from "./cluster.js";
import { createEngine } from "./engine.js";
import { createLearner } from "./learner.js";
import { type Options, optionsSchema, type TorchPolicyOptions } from "./options.js";
import { fetchProcessor, visionOf } from "./vision.js";
import { VllmClient } from "./vllm/client.js";
import { vllmServer } from "./vllm/server.js";
import { workerServer } from "./worker-server.js";

const FULL_LEARNING_RATE = 1e-5;
const DEFAULTS = {
  cpu: { precision: "float32", gradientCheckpointing: false, microBatchTokens: 1024 },
  cuda: { precision: "bfloat16", gradientCheckpointing: true, microBatchTokens: 8192 },
} as const;
/** A token in the sampler's cache takes far less room than one that is being trained. */
const CACHE_MICRO_BATCHES = 16;
/** For a model that has no positions to run out of. */
const ENDLESS_CONTEXT = 32_768;

/** What a worker says of the model once it has loaded it. */
interface Description {
  vocabulary: number;
  maxPositions: number | null;
  targets: string[];
  experts: Lora["experts"] | null;
  excluded: string | null;
  image: Omit<Vision, "expand"> | null;
  processorFiles: Record<string, string>;
}

/** A language model that PyTorch trains, in Python workers on this machine or on several. */
export function torchPolicy(options: TorchPolicyOptions): PolicyPlugin {
  return definePlugin("torchPolicy", optionsSchema, options, (checked) => ({
    exportCheck: exportCheck(checked),
    ...cancellable(async (context) => {
      const cluster = new Cluster(checked.timeoutSeconds, context.log);
      const stop = () => cluster.close();
      context.signal?.throwIfAborted();
      context.signal?.addEventListener("abort", stop);
      try {
        return await open(cluster, checked, context);
      } catch (error) {
        await stop();
        throw error;
      } finally {
        context.signal?.removeEventListener("abort", stop);
      }
    }),
  }));
}

/** The embedded engine may not hold this model, and 16 bits would blur the comparison. */
function exportCheck(options: Options): PolicyPlugin["exportCheck"] {
  const exact = (changes = {}) => torchPolicy({ ...options, precision: "float32", vllm: null, ...changes });
  return {
    trained: exact,
    exported: (dir) =>
      exact(existsSync(join(dir, CHECKPOINT.adapter)) ? { from: dir } : { model: dir, from: undefined }),
  };
}

/** The nodes and the servers are checked before the weights are downloaded. */
async function open(cluster: Cluster, options: Options, context: OpenOptions): Promise<Policy> {
  const { model, revision, toolFormat, thinking, vllm, offload } = options;
  const { seed, log, signal, root = "." } = context;
  const from = await startingPoint(options.from, context);
  const lora = await loraOf(options, from);
  const source = await findModel(model, revision, context);
  if (source.config.quantization_config) {
    throw new AglError("AGL_UNSUPPORTED", `${model} is quantised, which torchPolicy() cannot train. Use the original.`);
  }
  const hasProcessor = await fetchProcessor(source, options);
  const servers = await findServers(options, signal);

  const commands = (options.nodes ?? [[]]).map((prefix) => [...prefix, pythonOf(options, root)]);
  const nodes = await cluster.reach(commands, options.host ?? (options.nodes ? hostname() : "127.0.0.1"));
  const needs = { paths: [source.dir, ...(from ? [from] : [])], hasProcessor };
  const { device, processes, master } = await cluster.whileAlive(() => checkNodes(nodes, needs, options, log));
  const defaults = DEFAULTS[device];
  const { precision = defaults.precision, microBatchTokens = defaults.microBatchTokens } = options;
  log.info(`${model} runs on ${nodes.length * processes} ${device} process(es), in ${precision}.`);

  await Promise.all(TOKENIZER_FILES.map(source.fetch));
  const identity = await identifyBase(model, source, await weightFiles(model, source));
  if (from) await checkFingerprints(from, identity);
  const [workers, tokenizer] = await Promise.all([
    cluster.launch(nodes, processes, master),
    openTokenizer(source.dir, { toolFormat, thinking }, context.log),
  ]);
  const settings = {
    ...{ dir: source.dir, lora, seed, device_type: device, precision, offload },
    ...{ has_processor: hasProcessor, image_size: options.imageSize ?? null },
    trained_size: (from && (await readImageProcessor(from))?.size) ?? null,
    start: from ? join(from, lora ? CHECKPOINT.adapter : CHECKPOINT.model) : null,
    gradient_checkpointing: options.gradientCheckpointing ?? defaults.gradientCheckpointing,
    cache_tokens: vllm ? 0 : CACHE_MICRO_BATCHES * microBatchTokens,
  };
  const loading = () => Promise.all(workers.map((worker) => worker.call<Description>("open", settings)));
  const description = (await cluster.whileAlive(loading))[0] as Description;
  const { vocabulary, maxPositions, targets, experts, excluded, image, processorFiles } = description;
  cluster.started();

  if (maxPositions) checkContextLength(options.contextLength, model, maxPositions);
  const longest = Math.min(maxPositions ?? ENDLESS_CONTEXT, ...servers.map((server) => server.contextLength));
  const { contextLength = longest } = options;
  const parts = { cluster, workers, source, microBatchTokens, processorFiles };
  const learner = createLearner({
    ...parts,
    base: { model, revision },
    lora: lora && { ...lora, targets, experts: experts ?? undefined, excluded: excluded ?? undefined },
  });
  const server = vllm
    ? await vllmServer({
        servers,
        dir: resolve(root, vllm.dir ?? tmpdir()),
        learner,
        tokenizer,
        precision,
        contextLength,
      })
    : workerServer(workers, tokenizer);
  const info = { model, contextLength, learningRate: lora ? LORA_LEARNING_RATE : FULL_LEARNING_RATE };
  const vision = image ? visionOf(image, cluster, workers, options) : undefined;
  const engine = withFingerprints({ ...createEngine(cluster, learner, server), vision }, identity);
  return createPolicy({
    engine,
    tokenizer,
    info,
    vocabulary,
    seed,
    constrain: options.constrain,
    sampleOnly: context.sampleOnly,
  });
}

/** Null for full weights. Targets that are not set are left to the worker, which has the model. */
async function loraOf({ lora }: Options, from: string | undefined) {
  if (lora === false) return null;
  const stored: Omit<Lora, "targets"> = from ? await readAdapterConfig(from, { experts: true }) : DEFAULT_LORA;
  const own = { rank: lora?.rank ?? stored.rank, alpha: lora?.alpha ?? stored.alpha };
  if (from) checkSameLora(from, stored, own);
  return { ...own, targets: lora?.targets, experts: stored.experts };
}

function findServers({ vllm, timeoutSeconds, contextLength }: Options, signal?: AbortSignal) {
  const servers = [...new Set(vllm?.urls)].map(async (url) => {
    const client = new VllmClient(url, vllm?.apiKey ?? process.env.VLLM_API_KEY, timeoutSeconds);
    const served = await client.describe(signal);
    checkContextLength(contextLength, `the vLLM server at ${url}`, served.contextLength);
    return { client, ...served };
  });
  return Promise.all(servers);
}

function pythonOf({ python }: Options, root: string): string {
  if (python) return /[/\\]/.test(python) ? resolve(root, python) : python;
  const { program, inVenv } = pythonNames();
  return process.env.AGL_PYTHON || (existsSync(inVenv) ? resolve(inVenv) : program);
}
