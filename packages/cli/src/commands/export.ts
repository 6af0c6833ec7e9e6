import { existsSync, readdirSync, statSync } from "node:fs";
import { rename, rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { AglError, type Policy, type Row } from "@agl/types";
import { hint, shellWord } from "../display/hints.js";
import { findExportable, isWholeModel } from "../open-model.js";
import type { OverrideFlags } from "../overrides.js";
import { temperatureOf, writeSampling } from "../scored-sampling.js";
import type { Session } from "../session.js";
import { draftFolder, writeOut } from "../write-out.js";

/** In nats. Merging an adapter into the weights changes only the rounding. */
const TOLERANCE = 0.01;

interface Flags extends OverrideFlags {
  run: string;
  out: string;
  merged?: boolean;
}

export async function exportModel(config: string | undefined, flags: Flags, session: Session): Promise<void> {
  const { run, out } = flags;
  if (existsSync(out) && !(statSync(out).isDirectory() && readdirSync(out).length === 0)) {
    throw new AglError("AGL_CONFLICT", `${out} already exists, and is not an empty folder. Choose another --out.`);
  }
  const using = async <T>(opening: Promise<Policy>, work: (policy: Policy) => Promise<T>) => {
    const policy = await opening;
    return work(policy).finally(() => policy.close());
  };

  const model = await findExportable(run, { ...flags, config }, session);
  const temperature = await temperatureOf(run);
  // The export gets its name only once it has been loaded again and found to be the trained model.
  const draft = await writeOut(out, draftFolder);
  try {
    const { probe, trained, base } = await using(model.original(), async (policy) => {
      if (!policy.export) throw new AglError("AGL_UNSUPPORTED", `The policy of ${run} has no format to export to.`);
      await policy.export(join(draft, "model"), { merged: flags.merged ?? false });
      await writeSampling(join(draft, "model"), temperature);
      const probe = await probeFor(policy);
      return { probe, trained: await score(policy, probe), base: policy.info.model };
    });
    const reloaded = await using(model.exported(join(draft, "model")), (policy) => score(policy, probe));
    const gap = Math.max(...trained.map((value, index) => Math.abs(value - (reloaded[index] as number))));
    if (!(gap <= TOLERANCE)) {
      const problem = `The export's log-probs differ from the trained model's by ${gap}, so it was not kept.`;
      throw new AglError("AGL_DIVERGED", `${problem} Check the run with \`agl inspect\`.`);
    }
    session.signal.throwIfAborted();
    if (existsSync(out)) await rmdir(out);
    await rename(join(draft, "model"), out);
    const merged = isWholeModel(out);
    session.report({ dir: out, merged, base, gap, temperature }, describe(out, merged, base, gap, temperature));
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

async function probeFor(policy: Policy): Promise<Row> {
  const [first = 0, ...response] = await policy.encode("Is 12 + 30 more than 40? Yes, it is.");
  return { prompt: [first], response };
}

const score = async (policy: Policy, row: Row) => [...((await policy.logprobs([row]))[0]?.logprobs ?? [])];

function describe(out: string, merged: boolean, base: string, gap: number, temperature: number): string {
  const dir = shellWord(out);
  // Only vLLM with a whole model reads the export's generation config. The rest would add cut-offs and penalties.
  const overrides = JSON.stringify({ temperature, top_k: 0, top_p: 1, repetition_penalty: 1 });
  const sampling = `--temp ${temperature} --top-k 0 --top-p 1 --min-p 0`;
  const parameters = [`temperature ${temperature}`, "top_k 0", "top_p 1", "repeat_penalty 1"];
  const modelfile = ["FROM .", ...parameters.map((line) => `PARAMETER ${line}`), ""].join("\\n");
  // An adapter is served on its base model, whose own template may not write the prompt that training saw.
  const file = join(out, "chat_template.jinja");
  const template = (flag: string) => (existsSync(file) ? ` ${flag} ${shellWord(file)}` : "");
  const ways = merged
    ? {
        vLLM: `vllm serve ${dir}`,
        "llama.cpp": `python convert_hf_to_gguf.py ${dir} --outfile model.gguf && llama-server -m model.gguf ${sampling}`,
        Ollama: `cd ${dir} && printf '${modelfile}' > Modelfile && ollama create trained && ollama run trained`,
      }
    : {
        vLLM: `vllm serve ${shellWord(base)}${template("--chat-template")} --override-generation-config ${shellWord(overrides)} --enable-lora --lora-modules trained=${dir}   # then ask for the model "trained"`,
        "llama.cpp": `python convert_lora_to_gguf.py ${dir} --outfile lora.gguf && llama-server -m BASE.gguf --lora lora.gguf${template("--chat-template-file")} ${sampling}`,
        Ollama: "takes a whole model, so export again with --merged",
      };
  return [
    `Wrote ${merged ? "the whole model" : `a PEFT adapter for ${base}`} to ${out}.`,
    `Loaded again, it gives the trained log-probs to within ${gap.toExponential(0)}.`,
    `Its default temperature is ${temperature}, as in validation.`,
    "",
    "To serve it",
    ...Object.entries({ AGL: hint("serve", "--run", out), ...ways }).map(
      ([name, way]) => `  ${name.padEnd(10)} ${way}`,
    ),
  ].join("\n");
}
