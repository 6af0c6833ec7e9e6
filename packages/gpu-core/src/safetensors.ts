import { type FileHandle, open, writeFile } from "node:fs/promises";
import { AglError } from "@agl/types";
import { z } from "zod";
import { BITS, type Format, type Stored, widen } from "./formats.js";
import { discard, type Shape, sizeOf, type Tensor, type Tensors } from "./tensor.js";

/** The format's own limit. */
const MAX_HEADER_BYTES = 100e6;
/** Node reads under 2 GB at a time. */
const MAX_READ_BYTES = 2 ** 30;
const FORMATS: Record<string, Format> = { F32: "float32", F16: "float16", BF16: "bfloat16" };

const entrySchema = z.object({
  dtype: z.string(),
  shape: z.array(z.int().min(0)),
  data_offsets: z.tuple([z.int().min(0), z.int().min(0)]),
});
type Entry = z.output<typeof entrySchema>;

/** A tensor that is read or computed only when it is needed, so that a whole model is never in memory twice. */
export interface Lazy<T> {
  shape: Shape;
  read(): Promise<T>;
}

async function withFile<T>(path: string, use: (file: FileHandle) => Promise<T>): Promise<T> {
  const file = await open(path).catch((cause) => {
    throw new AglError("AGL_NOT_FOUND", `Cannot open ${path} (${cause.code}). Check that it exists.`, { cause });
  });
  return use(file).finally(() => file.close());
}

/** The tensors of a file, each of which is read in the format that it has there. */
export async function listSafetensors(path: string): Promise<Record<string, Lazy<Stored>>> {
  const { entries, start } = await withFile(path, (file) =>
    readHeader(file).catch((cause) => {
      const problem = `${path} is cut short or is not a safetensors file.`;
      throw new AglError("AGL_INVALID_INPUT", `${problem} Delete it, then download or save it again.`, { cause });
    }),
  );
  async function read(name: string, { dtype, shape, data_offsets: [from, to] }: Entry): Promise<Stored> {
    const format = FORMATS[dtype];
    if (!format) {
      const remedy = `Use a file in one of ${Object.keys(FORMATS).join(", ")}.`;
      throw new AglError("AGL_UNSUPPORTED", `${path} holds ${name} as ${dtype}. ${remedy}`);
    }
    const data = new Uint8Array(to - from);
    await withFile(path, async (file) => {
      for (let done = 0; done < data.length; done += MAX_READ_BYTES) {
        await file.read(data, done, Math.min(MAX_READ_BYTES, data.length - done), start + from + done);
      }
    });
    return { format, shape, data };
  }
  return Object.fromEntries(
    entries.map(([name, entry]) => [name, { shape: entry.shape, read: () => read(name, entry) }]),
  );
}

/** Reads the tensors that `wanted` accepts, as 32-bit floats. */
export async function readSafetensors(path: string, wanted = (_name: string) => true): Promise<Tensors> {
  const tensors: Tensors = {};
  for (const [name, { read }] of Object.entries(await listSafetensors(path))) {
    if (wanted(name)) tensors[name] = widen(await read());
  }
  return tensors;
}

async function readHeader(file: FileHandle): Promise<{ entries: [string, Entry][]; start: number }> {
  const read = async (position: number, length: number) =>
    (await file.read(Buffer.alloc(length), 0, length, position)).buffer;
  const length = Number((await read(0, 8)).readBigUInt64LE());
  if (length > MAX_HEADER_BYTES) throw new Error("The header is too long.");
  const { __metadata__: _, ...header } = JSON.parse((await read(8, length)).toString());
  const entries = Object.entries(z.record(z.string(), entrySchema).parse(header));
  const start = 8 + length;
  const { size } = await file.stat();
  for (const [name, { dtype, shape, data_offsets }] of entries) {
    const [from, to] = data_offsets;
    const bytes = FORMATS[dtype] ? (sizeOf(shape) * BITS[FORMATS[dtype]]) / 8 : to - from;
    if (to - from !== bytes || start + to > size) throw new Error(`${name} does not fit its place in the file.`);
  }
  return { entries, start };
}

/** Writes 32-bit floats, marked so that PyTorch's loaders accept them. */
export async function writeSafetensors(path: string, tensors: Record<string, Tensor | Lazy<Tensor>>): Promise<void> {
  let end = 0;
  const entries = Object.entries(tensors).map(([name, { shape }]) => {
    const start = end;
    end += 4 * sizeOf(shape);
    return [name, { dtype: "F32", shape, data_offsets: [start, end] }];
  });
  const json = Buffer.from(JSON.stringify({ __metadata__: { format: "pt" }, ...Object.fromEntries(entries) }));
  // Spaces pad the header, so that the numbers start on a multiple of 8 bytes.
  const header = Buffer.alloc(8 + Math.ceil(json.length / 8) * 8, " ");
  header.writeBigUInt64LE(BigInt(header.length - 8));
  json.copy(header, 8);
  async function* pieces() {
    yield header;
    for (const tensor of Object.values(tensors)) {
      const { data } = "read" in tensor ? await tensor.read() : tensor;
      yield Buffer.from(data.buffer, data.byteOffset, data.byteLength);
      if ("read" in tensor) discard({ data });
    }
  }
  await writeFile(path, pieces());
}
