import { hash } from "node:crypto";
import { existsSync, readdirSync, statSync } from "node:fs";
import { copyFile, mkdir, rename, rm, rmdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { AglError, type Policy, type PolicyPlugin, type Row } from "@agl/types";
import { readText } from "@agl/utils";
import { modelCard } from "../export/card.js";
import { caveat, type Exported, modelfile, servingLines } from "../export/serving.js";
import { ADAPTER_CONFIG, findExportable, GGUF } from "../open-model.js";
import { importOptional } from "../optional.js";
import type { OverrideFlags } from "../overrides.js";
import { temperatureOf, writeSampling } from "../scored-sampling.js";
import type { Session } from "../session.js";
import { draftFolder, writeOut } from "../write-out.js";

/** In nats. Merging an adapter into the weights changes only the rounding. */
const TOLERANCE = 0.01;
const [TEMPLATE, TOKENIZER_CONFIG] = ["chat_template.jinja", "tokenizer_config.json"];

interface Flags extends OverrideFlags {
  run: string;
  out: string;
  merged?: boolean;
  format: "safetensors" | "gguf" | "onnx";
  weights?: "int8";
}

export async function exportModel(config: string | undefined, flags: Flags, session: Session): Promise<void> {
  const { run, out, format, weights } = flags;
  if (weights && format !== "gguf") {
    throw new AglError("AGL_INVALID_OPTION", "--weights is only for GGUF. Add --format gguf, or leave it out.");
  }
  if (existsSync(out) && !(statSync(out).isDirectory() && readdirSync(out).length === 0)) {
    throw new AglError("AGL_CONFLICT", `${out} already exists, and is not an empty folder. Choose another --out.`);
  }
  const using = async <T>(opening: Promise<Policy>, work: (policy: Policy) => Promise<T>) => {
    const policy = await opening;
    return work(policy).finally(() => policy.close());
  };

  const found = await findExportable(run, { ...flags, config }, session);
  const temperature = await temperatureOf(run);
  // The export gets its name only once it has been loaded again and found to be the trained model.
  const draft = await writeOut(out, draftFolder);
  const written = join(draft, "model");
  try {
    const { probe, trained, traits } = await using(found.original(), async (policy) => {
      if (!policy.export) throw new AglError("AGL_UNSUPPORTED", `The policy of ${run} has no format to export to.`);
      await policy.export(written, { merged: flags.merged || format !== "safetensors" });
      const probe = await probeFor(policy);
      return { probe, trained: await score(policy, probe), traits: await traitsOf(policy, found.plugin) };
    });
    const lora = await loraIn(written);
    const kind = format !== "safetensors" ? format : lora ? "adapter" : "merged";
    const model: Exported = { ...traits, kind, lora, temperature, hasTemplate: existsSync(join(written, TEMPLATE)) };
    await writeSampling(written, temperature);
    if (kind === "gguf" && model.hasTemplate) await signTemplate(written, trained);
    if (!lora && model.hasTemplate) await repeatTemplate(written);
    const dir = format === "safetensors" ? written : await convert(written, join(draft, format), model, weights);

    const reloaded = await using(found.exported(written), (policy) => score(policy, probe));
    const gap = Math.max(...trained.map((value, index) => Math.abs(value - (reloaded[index] as number))));
    if (!(gap <= TOLERANCE)) {
      const problem = `The export's log-probs differ from the trained model's by ${gap}, so it was not kept.`;
      throw new AglError("AGL_DIVERGED", `${problem} Check the run with \`agl inspect\`.`);
    }
    await writeFile(join(dir, "README.md"), await modelCard(model, run, weights ? "8 bits (Q8_0)" : "32 bits"));
    session.signal.throwIfAborted();
    if (existsSync(out)) await rmdir(out);
    await rename(dir, out);
    const serving = servingLines(model, out, run);
    const result = { dir: out, format, merged: !lora, base: model.base, gap, temperature, serving };
    session.report(result, describe(model, flags, gap, serving));
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

async function probeFor(policy: Policy): Promise<Row> {
  const [first = 0, ...response] = await policy.encode("Is 12 + 30 more than 40? Yes, it is.");
  return { prompt: [first], response };
}

const score = async (policy: Policy, row: Row) => [...((await policy.logprobs([row]))[0]?.logprobs ?? [])];

async function traitsOf(policy: Policy, { options = {}, embedded }: PolicyPlugin) {
  const { model: base, contextLength, toolFormat } = policy.info;
  const reply = await policy.parseReply(await policy.encode("<think>a</think>b"), { messages: [] });
  const thinks = reply.reasoning_content === "a" && (await policy.encode("</think>")).length === 1;
  return { base, contextLength, toolFormat, thinks, options, isEmbedded: embedded === true };
}

/** Undefined for a whole model, which some policies write even when it was not asked for. */
async function loraIn(dir: string): Promise<Exported["lora"]> {
  if (!existsSync(join(dir, ADAPTER_CONFIG))) return undefined;
  const config = JSON.parse(await readText(join(dir, ADAPTER_CONFIG)));
  return {
    rank: Math.max(config.r, ...Object.values<number>(config.rank_pattern ?? {})),
    revision: config.revision ?? undefined,
    hasExperts: Boolean(config.target_parameters),
    // What it leaves out is a vision tower.
    readsImages: Boolean(config.exclude_modules),
  };
}

/**
 * Of a model's own data, llama-server shows only the template, so that is where AGL can tell one export from another.
 * The log-probs of the probe stand for the weights.
 */
async function signTemplate(dir: string, logprobs: number[]): Promise<void> {
  const [path, id] = [join(dir, TEMPLATE), hash("sha256", logprobs.join()).slice(0, 16)];
  await writeFile(path, `{#- AGL export ${id} -#}\n${await readText(path)}`);
}

/** Transformers.js and llama.cpp's converter take the template from here, where the base model's would still be. */
async function repeatTemplate(dir: string): Promise<void> {
  const path = join(dir, TOKENIZER_CONFIG);
  const config = existsSync(path) ? JSON.parse(await readText(path)) : {};
  const chat_template = await readText(join(dir, TEMPLATE));
  await writeFile(path, `${JSON.stringify({ ...config, chat_template }, null, 2)}\n`);
}

interface Converters {
  writeGguf(dir: string, path: string, options: Pick<Flags, "weights"> & { temperature: number }): Promise<void>;
  writeOnnx(dir: string, out: string): Promise<void>;
}

async function convert(whole: string, dir: string, model: Exported, weights: Flags["weights"]): Promise<string> {
  const converters = await importOptional<Converters>("@agl/policy-onnx/internal", `--format ${model.kind}`);
  await mkdir(dir);
  if (model.kind === "onnx") await converters.writeOnnx(whole, dir);
  else {
    await converters.writeGguf(whole, join(dir, GGUF), { temperature: model.temperature, weights });
    await writeFile(join(dir, "Modelfile"), modelfile(model));
  }
  for (const file of ["tokenizer.json", TOKENIZER_CONFIG, "generation_config.json"]) {
    if (existsSync(join(whole, file))) await copyFile(join(whole, file), join(dir, file));
  }
  return dir;
}

function describe(model: Exported, { out, weights }: Flags, gap: number, serving: Record<string, string>): string {
  const { kind, base, temperature } = model;
  const what = {
    adapter: `a PEFT adapter for ${base}`,
    merged: "the whole model",
    gguf: `the whole model as GGUF, in ${weights ? 8 : 32} bits,`,
    onnx: "the whole model as ONNX",
  };
  const checked = kind === "gguf" || kind === "onnx" ? "Before it was converted, it gave" : "Loaded again, it gives";
  const width = Math.max(...Object.keys(serving).map((name) => name.length));
  return [
    `Wrote ${what[kind]} to ${out}, with a model card.`,
    `${checked} the trained log-probs to within ${gap.toExponential(0)}.`,
    `Its default temperature is ${temperature}, as in validation.`,
    "",
    "To serve it",
    ...Object.entries(serving).map(([name, line]) => `  ${name.padEnd(width)}  ${line}`),
    "",
    caveat(model),
  ].join("\n");
}
