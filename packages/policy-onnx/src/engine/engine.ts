import { type AdamOptions, adamState, adamW, addInto, type Device } from "@agl/gpu-core";
import { type Base, type Derivatives, finishTest, type ReplyRequest, type WeightSet } from "@agl/policy-core";
import { type ChatTokenizer, loadTokenizer } from "@agl/tokenizer";
import type { Row, Scores, Tokens } from "@agl/types";
import { readAdapter, readCheckpoint, writeAdapter, writeCheckpoint, writeModel } from "../checkpoint.js";
import type { Architecture } from "../model/architecture.js";
import { Adapter, type Lora } from "../model/lora.js";
import { readWeights } from "../model/weights.js";
import { forwardPass, type Pass } from "./learner.js";
import type { MemoryPlan } from "./memory.js";
import { createPrograms } from "./programs.js";
import { Sampler } from "./sampler.js";

export interface EngineOptions {
  base: Base;
  dir: string;
  config: Record<string, unknown>;
  weightFiles: string[];
  architecture: Architecture;
  lora: Lora;
  from: string | undefined;
  memory: MemoryPlan;
  samplerPrecision: "float32" | "int8";
  seed: number;
}

export type Engine = Awaited<ReturnType<typeof openEngine>>;

/**
 * All of a policy's numbers. Each method takes one argument of plain data and a signal, so it can be called across
 * threads. `sample` may be called at any time; the others one at a time.
 */
export async function openEngine(device: Device, options: EngineOptions) {
  const { base, dir, architecture, lora, memory } = options;
  const weights = await readWeights(architecture, options.weightFiles);
  const model = { architecture, weights, programs: createPrograms(device, architecture, lora, weights) };
  const samplersModel =
    options.samplerPrecision === "int8"
      ? { ...model, programs: createPrograms(device, architecture, lora, weights, { quantized: true }) }
      : model;

  let initial = new Adapter(architecture, lora);
  if (options.from) initial = await readAdapter(options.from, initial);
  else initial.randomize(options.seed);
  let adapter = initial.like(initial.values);
  let optimizer = adamState(adapter.values.length);
  const gradient = new Float32Array(adapter.values.length);

  // A new sampler starts with an empty cache. The old one finishes its requests on its own copy of the weights.
  const serve = (version: number) =>
    new Sampler(samplersModel, adapter.like(adapter.values), version, memory.cacheTokens);
  let sampler = serve(0);
  let tokenizer: Promise<ChatTokenizer> | undefined;
  let pass: Pass | undefined;
  let pending: Adapter | undefined;

  return {
    async sample(request: ReplyRequest, signal?: AbortSignal, onToken?: (token: number) => void) {
      // Only stop strings need text in this thread.
      if (request.stop.length > 0) tokenizer ??= loadTokenizer(dir);
      const test = finishTest(request, (await tokenizer)?.decode ?? (() => ""));
      const finished = (tokens: Tokens) => {
        onToken?.(tokens.at(-1) as number);
        return test(tokens);
      };
      return sampler.sample({ ...request, finished, signal });
    },

    async score({ rows, weights }: { rows: Row[]; weights: WeightSet }, signal?: AbortSignal): Promise<Scores[]> {
      const chosen = { learner: adapter, published: sampler.adapter, initial }[weights];
      return (await forwardPass(model, chosen, rows, { signal })).scores;
    },

    async forward({ rows, entropy }: { rows: Row[]; entropy: boolean }, signal?: AbortSignal): Promise<Scores[]> {
      sampler.rest();
      pass = await forwardPass(model, adapter, rows, { training: { entropy, memory }, signal });
      return pass.scores;
    },

    /** Follows `forward`. */
    async backward(derivatives: Derivatives[], signal?: AbortSignal) {
      pending ??= adapter.like();
      await pass?.backward(derivatives, pending, signal);
      pass = undefined;
    },

    /** Adds the backward passes since the last call to the gradient, or else forgets them. */
    async settle(keep: boolean) {
      if (keep && pending) addInto(gradient, pending.values);
      pass = pending = undefined;
    },

    async optimStep(settings: AdamOptions) {
      const result = adamW(adapter.values, gradient, optimizer, settings);
      gradient.fill(0);
      return result;
    },

    async publish() {
      sampler = serve(sampler.version + 1);
      return sampler.version;
    },

    save: (target: string) => writeCheckpoint(target, { adapter, optimizer, version: sampler.version }, base),

    async load(source: string) {
      const checkpoint = await readCheckpoint(source, adapter);
      ({ adapter, optimizer } = checkpoint);
      gradient.fill(0);
      sampler = serve(checkpoint.version);
      return sampler.version;
    },

    export: ({ target, merged }: { target: string; merged: boolean }) =>
      merged ? writeModel(target, adapter.mergedInto(weights.all), options) : writeAdapter(target, adapter, base),
  };
}
