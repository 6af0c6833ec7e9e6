// An adapter means something only on the weights that it was trained on, and a file of zeros is still a well-formed
// adapter. So what a policy saves is followed by a record of both, which is checked before anything is loaded.
import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { AglError } from "@agl/types";
import { z } from "zod";
import { CHECKPOINT, readProgress, readVersioned } from "./checkpoint.js";
import type { Engine } from "./engine.js";
import { writeJson } from "./files.js";

const [FINGERPRINTS, FORMAT_VERSION] = ["fingerprints.json", 1];
/** Read from the start, the middle and the end of each tensor. */
const WINDOW_BYTES = 4096;

/** All that is recorded of the frozen model. Whatever else comes to change its numbers belongs here too. */
const baseSchema = z.object({
  model: z.string(),
  /** On the hub, where a branch may move on. */
  commit: z.string().optional(),
  fingerprint: z.string(),
  /** What the weights were quantised to as they were read. */
  weights: z.string().optional(),
});
type BaseIdentity = z.output<typeof baseSchema>;

const recordSchema = z.object({ base: baseSchema, sha256: z.record(z.string(), z.string()) });
const headerSchema = z.record(
  z.string(),
  z.object({ shape: z.array(z.int()), data_offsets: z.tuple([z.int().min(0), z.int().min(0)]) }),
);

/** Hashes a sample of every tensor, since training moves nearly all of a tensor or none. Sharding makes no difference. */
export async function identifyBase(model: string, { commit }: { commit?: string }, files: string[]) {
  const digests: string[] = [];
  for (const path of files) {
    const sampled = await sampleTensors(path).catch((cause) => {
      const problem = `${path} is cut short or is not a safetensors file.`;
      throw new AglError("AGL_INVALID_INPUT", `${problem} Delete it, then download or save it again.`, { cause });
    });
    digests.push(...sampled);
  }
  const fingerprint = createHash("sha256").update(digests.sort().join()).digest("hex");
  return { model, commit, fingerprint } satisfies BaseIdentity;
}

/** A safetensors file is the length of its header in 8 bytes, the header in JSON, and then the tensors. */
async function sampleTensors(path: string): Promise<string[]> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    async function read(position: number, length: number): Promise<Buffer> {
      if (position + length > size) throw new Error("The file ends early.");
      return (await file.read(Buffer.alloc(length), 0, length, position)).buffer;
    }
    const start = 8 + Number((await read(0, 8)).readBigUInt64LE());
    const { __metadata__: _, ...header } = JSON.parse((await read(8, start - 8)).toString());
    const digests: string[] = [];
    for (const [name, { shape, data_offsets }] of Object.entries(headerSchema.parse(header))) {
      const [from, to] = data_offsets;
      const length = Math.min(WINDOW_BYTES, to - from);
      const hash = createHash("sha256").update(`${name} ${shape}`);
      const offsets = [0, 0.5, 1].map((share) => from + Math.floor(share * (to - from - length)));
      for (const window of await Promise.all(offsets.map((at) => read(start + at, length)))) hash.update(window);
      digests.push(hash.digest("hex"));
    }
    return digests;
  } finally {
    await file.close();
  }
}

/** Has an engine record what its checkpoints and adapters belong to, and load only those that fit. */
export function withFingerprints(engine: Engine, base: BaseIdentity): Engine {
  async function record(dir: string): Promise<void> {
    const sha256: Record<string, string> = {};
    for (const file of Object.values(CHECKPOINT)) {
      if (existsSync(join(dir, file))) sha256[file] = await sha256Of(join(dir, file));
    }
    await writeJson(join(dir, FINGERPRINTS), { formatVersion: FORMAT_VERSION, base, sha256 });
  }
  return {
    ...engine,
    async save(dir) {
      await engine.save(dir);
      await record(dir);
    },
    async export(dir, merged) {
      await engine.export(dir, merged);
      if (!merged) await record(dir);
    },
    async load(dir) {
      await readProgress(dir); // A newer format is no damage, and is refused as what it is.
      await checkFingerprints(dir, base, Object.values(CHECKPOINT));
      return engine.load(dir);
    },
  };
}

/** By default for `from`, which reads no optimizer. What PEFT or an earlier release wrote has no record, and passes. */
export async function checkFingerprints(
  dir: string,
  base: BaseIdentity,
  files = [CHECKPOINT.adapter, CHECKPOINT.model],
): Promise<void> {
  const path = join(dir, FINGERPRINTS);
  if (!existsSync(path)) return;
  const restore = "Restore it from a copy, or use another checkpoint.";
  const { base: trained, sha256 } = await readVersioned(path, FORMAT_VERSION, recordSchema, restore);

  if (trained.fingerprint !== base.fingerprint) {
    const [was, is] = [trained, base].map(({ model, commit }) => (commit ? `${model} at ${commit}` : model));
    const problem = `${dir} was trained on ${was}, ${was === is ? "whose weights have since changed" : `and ${is} has other weights`}.`;
    const remedy = `Set \`model\`${trained.commit ? " and `revision`" : ""} to the weights that it was trained on.`;
    throw new AglError("AGL_INVALID_OPTION", `${problem} ${remedy}`);
  }
  if (trained.weights !== base.weights) {
    const problem = `${dir} was trained on ${trained.weights ?? "unquantised"} weights, and is another model on any others.`;
    const remedy = trained.weights
      ? `Use onnxPolicy() with \`weights: "${trained.weights}"\`.`
      : "Leave `weights` unset.";
    throw new AglError("AGL_INVALID_OPTION", `${problem} ${remedy}`);
  }
  for (const file of files) {
    const stored = join(dir, file);
    // A missing file is the engine's to explain.
    if (!sha256[file] || !existsSync(stored) || sha256[file] === (await sha256Of(stored))) continue;
    const problem = `${stored} is damaged: it was cut short or changed after it was saved, by its SHA-256 in ${FINGERPRINTS}.`;
    throw new AglError("AGL_INVALID_INPUT", `${problem} ${restore}`);
  }
}

async function sha256Of(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const piece of createReadStream(path, { highWaterMark: 1 << 20 })) hash.update(piece);
  return hash.digest("hex");
}
