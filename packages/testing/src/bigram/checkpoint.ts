import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { AglError, failureOf, isObject } from "@agl/types";
import { makeFolder } from "@agl/utils";
import { z } from "zod";
import type { Learner } from "./adamw.js";
import { TABLE_SIZE, type Table } from "./table.js";

const FILE = "bigram.json";
const FORMAT = 1;

type Checkpoint = Learner & { version: number };

const toBase64 = (table: Table) => Buffer.from(table.buffer).toString("base64");
const fromBase64 = z
  .string()
  .transform((text) => new Uint8Array(Buffer.from(text, "base64")).buffer)
  .refine((bytes) => bytes.byteLength === TABLE_SIZE * Float64Array.BYTES_PER_ELEMENT)
  .transform((bytes) => new Float64Array(bytes));
const schema = z.object({ version: z.int(), updates: z.int(), weights: fromBase64, m: fromBase64, v: fromBase64 });

export async function writeCheckpoint(dir: string, { version, updates, weights, m, v }: Checkpoint): Promise<void> {
  const saved = { format: FORMAT, version, updates, weights: toBase64(weights), m: toBase64(m), v: toBase64(v) };
  try {
    await makeFolder(dir);
    await writeFile(join(dir, FILE), JSON.stringify(saved));
  } catch (cause) {
    const problem = `Cannot save the policy in ${dir} (${failureOf(cause).message}).`;
    throw new AglError("AGL_STORAGE", `${problem} Check the disk's free space and permissions.`, { cause });
  }
}

export async function readCheckpoint(dir: string): Promise<Checkpoint> {
  const path = join(dir, FILE);
  const text = await readFile(path, "utf8").catch((cause: unknown) => {
    throw new AglError("AGL_NOT_FOUND", `Cannot read ${path}. Name a folder that bigramPolicy() saved.`, { cause });
  });
  try {
    const saved: unknown = JSON.parse(text);
    if (!isObject(saved) || saved.format === FORMAT) return schema.parse(saved);
  } catch (cause) {
    throw new AglError("AGL_INVALID_INPUT", `${path} is damaged. Load an earlier checkpoint.`, { cause });
  }
  throw new AglError("AGL_UNSUPPORTED", `${path} is not in format ${FORMAT}, which this release reads. Upgrade AGL.`);
}
