import { type FileHandle, open, writeFile } from "node:fs/promises";
import { AglError } from "@agl/types";
import { z } from "zod";
import { sizeOf, type Tensors, zeros } from "./tensor.js";

/** The format's own limit. */
const MAX_HEADER_BYTES = 100e6;
/** Numbers read at a time, so that widening a file never holds two copies of it. */
const PIECE = 1 << 22;

const entrySchema = z.object({
  dtype: z.string(),
  shape: z.array(z.int().min(0)),
  data_offsets: z.tuple([z.int().min(0), z.int().min(0)]),
});
type Entry = z.output<typeof entrySchema>;

function widenBfloat16(source: Uint16Array, target: Float32Array): void {
  const bits = new Int32Array(target.buffer, target.byteOffset, target.length);
  for (let i = 0; i < bits.length; i++) bits[i] = (source[i] as number) << 16;
}

let halves: Float32Array | undefined;

function widenFloat16(source: Uint16Array, target: Float32Array): void {
  halves ??= Float32Array.from({ length: 1 << 16 }, (_, bits) => {
    const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, (bits & 1023) / 1024];
    if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
    return sign * (exponent ? 2 ** (exponent - 15) * (1 + fraction) : 2 ** -14 * fraction);
  });
  for (let i = 0; i < target.length; i++) target[i] = halves[source[i] as number] as number;
}

const FORMATS: Record<string, { bytes: number; widen?: typeof widenFloat16 }> = {
  F32: { bytes: 4 },
  F16: { bytes: 2, widen: widenFloat16 },
  BF16: { bytes: 2, widen: widenBfloat16 },
};

/** Reads the tensors that `wanted` accepts, as 32-bit floats. */
export async function readSafetensors(path: string, wanted = (_name: string) => true): Promise<Tensors> {
  const file = await open(path).catch((cause) => {
    throw new AglError("AGL_NOT_FOUND", `Cannot open ${path} (${cause.code}). Check that it exists.`, { cause });
  });
  try {
    const { entries, start } = await readHeader(file).catch((cause) => {
      const problem = `${path} is cut short or is not a safetensors file.`;
      throw new AglError("AGL_INVALID_INPUT", `${problem} Delete it, then download or save it again.`, { cause });
    });
    const tensors: Tensors = {};
    const narrow = new Uint16Array(PIECE);
    for (const [name, { dtype, shape, data_offsets }] of entries.filter(([name]) => wanted(name))) {
      const format = FORMATS[dtype];
      if (!format) {
        const remedy = `Use a file in one of ${Object.keys(FORMATS).join(", ")}.`;
        throw new AglError("AGL_UNSUPPORTED", `${path} holds ${name} as ${dtype}. ${remedy}`);
      }
      const tensor = zeros(...shape);
      for (let done = 0; done < tensor.data.length; done += PIECE) {
        const piece = tensor.data.subarray(done, done + PIECE);
        const position = start + data_offsets[0] + done * format.bytes;
        await file.read(format.widen ? narrow : piece, 0, piece.length * format.bytes, position);
        format.widen?.(narrow, piece);
      }
      tensors[name] = tensor;
    }
    return tensors;
  } finally {
    await file.close();
  }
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
    const bytes = FORMATS[dtype] ? sizeOf(shape) * FORMATS[dtype].bytes : to - from;
    if (to - from !== bytes || start + to > size) throw new Error(`${name} does not fit its place in the file.`);
  }
  return { entries, start };
}

/** Writes 32-bit floats, marked so that PyTorch's loaders accept them. */
export async function writeSafetensors(path: string, tensors: Tensors): Promise<void> {
  let end = 0;
  const entries = Object.entries(tensors).map(([name, { data, shape }]) => {
    end += data.byteLength;
    return [name, { dtype: "F32", shape, data_offsets: [end - data.byteLength, end] }];
  });
  const json = Buffer.from(JSON.stringify({ __metadata__: { format: "pt" }, ...Object.fromEntries(entries) }));
  // Spaces pad the header, so that the numbers start on a multiple of 8 bytes.
  const header = Buffer.alloc(8 + Math.ceil(json.length / 8) * 8, " ");
  header.writeBigUInt64LE(BigInt(header.length - 8));
  json.copy(header, 8);
  const bodies = Object.values(tensors).map(({ data }) => Buffer.from(data.buffer, data.byteOffset, data.byteLength));
  await writeFile(path, [header, ...bodies]);
}
