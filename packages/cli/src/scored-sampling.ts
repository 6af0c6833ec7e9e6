// A score holds for the sampling that it was measured with, so that sampling goes wherever the model does.
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { readRun } from "@agl/runs";
import { runOf } from "@agl/runs/internal";
import { AglError, isObject, type JsonObject } from "@agl/types";
import { readText } from "@agl/utils";
import { isRun } from "./origin.js";

const FILE = "generation_config.json";

/** The temperature for requests that set none: a run's `valTemperature`, or else what the folder's model asks for. */
export async function temperatureOf(dir: string): Promise<number> {
  const run = runOf(dir);
  if (isRun(run)) return Number((await readRun(run)).settings.valTemperature ?? 0);
  const { do_sample: samples = run === dir, temperature } = await readGeneration(dir);
  const chosen = samples === false ? 0 : (temperature ?? 1);
  if (typeof chosen === "number" && chosen >= 0) return chosen;
  const problem = `${join(dir, FILE)} has the temperature ${JSON.stringify(chosen)}.`;
  throw new AglError("AGL_INVALID_INPUT", `${problem} Give it a number from 0 up.`);
}

/** Keeps the special tokens of an export's generation config. The base model's top-k and penalties were never scored. */
export async function writeSampling(dir: string, temperature: number): Promise<void> {
  const tokens = Object.entries(await readGeneration(dir)).filter(([name]) => name.endsWith("_token_id"));
  // transformers goes by `do_sample` and has a top-k of 50 unless told, where vLLM goes by `temperature` alone.
  const sampling = temperature > 0 ? { do_sample: true, temperature, top_k: 0 } : { do_sample: false, temperature };
  await writeFile(join(dir, FILE), `${JSON.stringify({ ...Object.fromEntries(tokens), ...sampling }, null, 2)}\n`);
}

async function readGeneration(dir: string): Promise<JsonObject> {
  const path = join(dir, FILE);
  if (!existsSync(path)) return {};
  const config: unknown = await readText(path)
    .then(JSON.parse)
    .catch(() => null);
  if (isObject(config)) return config as JsonObject;
  throw new AglError("AGL_INVALID_INPUT", `${path} is not a JSON object. Mend or delete it.`);
}
