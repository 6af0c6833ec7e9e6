import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { AglError, type OpenOptions } from "@agl/types";
import { z } from "zod";
import { readJson } from "../files.js";
import { openRepository } from "./repository.js";

/** A model's files, which may have yet to be downloaded. */
export interface Files {
  /** Already holds config.json. */
  dir: string;
  /** Of a model on the hub. */
  commit?: string;
  /** Makes sure that a file is in `dir`. False if the model has no such file. */
  fetch(file: string): Promise<boolean>;
}

export interface Source extends Files {
  /** What config.json holds. */
  config: Record<string, unknown>;
}

const HUB_NAME = /^(\w[\w.-]*\/)?\w[\w.-]*$/;

export async function findModel(model: string, revision: string | undefined, context: OpenOptions): Promise<Source> {
  const files = await findFiles(model, revision, context);
  const config = await readJson(join(files.dir, "config.json"), z.looseObject({}), "Name a model's own folder.");
  return { ...files, config };
}

/** A folder of that name comes before a model on the hub. */
async function findFiles(model: string, revision: string | undefined, context: OpenOptions): Promise<Files> {
  const dir = resolve(context.root ?? ".", model);
  if (existsSync(dir)) return { dir, fetch: async (file) => existsSync(join(dir, file)) };
  if (HUB_NAME.test(model)) return openRepository(model, revision ?? "main", context);
  const remedy = 'Set `model` to a folder, or to a name on the hub such as "HuggingFaceTB/SmolLM2-135M-Instruct".';
  throw new AglError("AGL_NOT_FOUND", `The folder ${dir} does not exist. ${remedy}`);
}

const [SINGLE, INDEX] = ["model.safetensors", "model.safetensors.index.json"];
const indexSchema = z.object({ weight_map: z.record(z.string(), z.string().regex(/^\w[\w.-]*$/)) });

/** Fetches the weights, whole or in shards, and returns their paths. */
export async function weightFiles(model: string, { dir, fetch }: Source): Promise<string[]> {
  const missing = (file: string) =>
    new AglError("AGL_NOT_FOUND", `${model} has no ${file}. Choose a model with all its weights in safetensors files.`);
  if (!existsSync(join(dir, INDEX)) && (await fetch(SINGLE))) return [join(dir, SINGLE)];
  if (!(await fetch(INDEX))) throw missing(SINGLE);
  const { weight_map } = await readJson(join(dir, INDEX), indexSchema, "Delete it and download it again.");
  const shards = [...new Set(Object.values(weight_map))];
  for (const shard of shards) if (!(await fetch(shard))) throw missing(shard);
  return shards.map((shard) => join(dir, shard));
}
