import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseConfig } from "@agl/core/internal";
import { findCheckpoint, readRun } from "@agl/runs";
import { checkSameBase, runOf } from "@agl/runs/internal";
import { AglError, isObject, type JsonObject, type OpenOptions, type Policy, type PolicyPlugin } from "@agl/types";
import { mergeOptions } from "@agl/types/internal";
import { readText } from "@agl/utils";
import { Progress } from "./display/progress.js";
import { findConfig, loadConfig } from "./load-config.js";
import { importOptional } from "./optional.js";
import { configOf, isRun, overridesFor } from "./origin.js";
import { keyFor, type OverrideFlags, parseOverrides } from "./overrides.js";
import type { Session } from "./session.js";

export const [ADAPTER_CONFIG, GGUF] = ["adapter_config.json", "model.gguf"];

type Flags = OverrideFlags & { config?: string } & Pick<OpenOptions, "beside">;

interface Located {
  plugin: PolicyPlugin;
  root: string;
  checkpoint?: string;
}

/** Opens the model in a folder: a run's best checkpoint, one checkpoint, a PEFT adapter or a whole model. */
export async function openModel(dir: string, flags: Flags, session: Session): Promise<Policy> {
  return open(await locate(resolve(dir), flags, session), flags, session);
}

/** Opens a config's policy as training would find it, with the temperature at which that would be scored. */
export async function openUntrained(config: string, flags: OverrideFlags, session: Session) {
  const file = findConfig(config);
  const { policy: plugin, valSamples, valTemperature } = await loadConfig(file, parseOverrides(flags));
  if (!plugin) throw new AglError("AGL_INVALID_OPTION", `${file} has no \`policy\`. For a hosted model, give --llm.`);
  const temperature = parseConfig({ valSamples, valTemperature }).valTemperature;
  return { policy: await open({ plugin, root: dirname(file) }, flags, session), temperature };
}

/** How to open the model in a folder for export, and then what was exported. */
export async function findExportable(dir: string, flags: Flags, session: Session) {
  const found = await locate(resolve(dir), flags, session);
  const { root, plugin } = found;
  const { exportCheck } = plugin;
  return {
    plugin,
    original: () => open({ ...found, plugin: exportCheck?.trained() ?? plugin }, flags, session),
    exported: (out: string) =>
      exportCheck ? open({ plugin: exportCheck.exported(out), root }, flags, session) : openModel(out, {}, session),
  };
}

async function open({ plugin, root, checkpoint }: Located, flags: Flags, { log, signal, terminal }: Session) {
  const progress = new Progress(terminal);
  const onDownload = (download: { file: string; bytes: number; totalBytes: number }) =>
    progress.show({ type: "download", ...download });
  const { seed = Date.now(), beside } = flags;
  const policy = await plugin
    .open({ seed, beside, log, signal, root, findCheckpoint, onDownload, sampleOnly: true })
    .finally(() => progress.stop());
  if (checkpoint) await policy.load(checkpoint);
  return policy;
}

/** The embedded engine is opened from the folder alone, so that a model outlives its config and its agent's code. */
async function locate(dir: string, flags: Flags, { log }: Session): Promise<Located> {
  const embedded = async (options: JsonObject, root = ".") => {
    type Engine = { onnxPolicy(options: unknown): PolicyPlugin };
    const { onnxPolicy } = await importOptional<Engine>("@agl/policy-onnx", "Opening this model");
    const local = resolve(root, String(options.model));
    const own = { ...options, model: existsSync(local) ? local : options.model };
    return { plugin: onnxPolicy(mergeOptions(own, parseOverrides(flags).policy ?? {})), root };
  };
  const run = runOf(dir);

  if (isRun(run)) {
    const [record, checkpoint] = [await readRun(run), await findCheckpoint(dir, log)];
    const [{ policy, origin }, earlier] = [record, { dir: run, record }];
    if (!policy)
      throw new AglError("AGL_INVALID_INPUT", `The run in ${run} had no \`policy\`, so it holds no weights.`);
    if (policy.embedded && flags.config === undefined) {
      return embedded(
        { ...policy.options, from: checkpoint },
        origin ? dirname(resolve(run, origin.config)) : undefined,
      );
    }
    const file = flags.config === undefined ? configOf(earlier) : findConfig(flags.config);
    const { policy: plugin } = await loadConfig(file, overridesFor(earlier, flags));
    if (plugin) {
      checkSameBase(record, plugin, checkpoint);
      return { plugin, root: dirname(file), checkpoint };
    }
    throw new AglError(
      "AGL_INVALID_OPTION",
      `${file} has no \`policy\`. Name the config that this run was trained with.`,
    );
  }
  if (isIn(dir, ADAPTER_CONFIG)) return embedded({ ...(await baseOf(dir)), from: dir });
  if (isIn(dir, GGUF)) return { plugin: await servedByLlama(dir, flags), root: "." };
  if (isIn(dir, "onnx/model.onnx") && !isIn(dir, "model.safetensors")) {
    const problem = `${dir} is an ONNX export, which is for @huggingface/transformers.`;
    throw new AglError("AGL_UNSUPPORTED", `${problem} Give --run the run that it came from.`);
  }
  if (isIn(dir, "config.json")) return embedded({ model: dir });
  const kinds = "Give --run a run folder, one of its checkpoints, or what `agl export` wrote.";
  throw new AglError("AGL_NOT_FOUND", `There is no model in ${dir}. ${kinds}`);
}

async function servedByLlama(dir: string, flags: Flags): Promise<PolicyPlugin> {
  const { url, ...options } = Object(parseOverrides(flags).policy);
  if (typeof url !== "string") {
    const remedy = "Start that as the export's README.md says, and add --set policy.url=http://127.0.0.1:8080.";
    throw new AglError("AGL_INVALID_OPTION", `${dir} is a GGUF export, which llama-server runs. ${remedy}`);
  }
  type Client = { llamaServerPolicy(options: unknown): PolicyPlugin };
  const { llamaServerPolicy } = await importOptional<Client>("@agl/policy-core/internal", "Opening this model");
  return llamaServerPolicy({ apiKey: keyFor(url, undefined), ...options, model: dir, url });
}

const isIn = (dir: string, name: string) => existsSync(join(dir, name));

/** The model that a PEFT adapter was trained on. */
async function baseOf(dir: string): Promise<{ model: string; revision?: string }> {
  const path = join(dir, ADAPTER_CONFIG);
  const config: unknown = await readText(path)
    .then(JSON.parse)
    .catch(() => null);
  const { base_model_name_or_path: model, revision } = isObject(config) ? config : ({} as JsonObject);
  if (typeof model === "string") return { model, ...(typeof revision === "string" && { revision }) };
  throw new AglError("AGL_INVALID_INPUT", `${path} does not name its base model. Set base_model_name_or_path in it.`);
}
