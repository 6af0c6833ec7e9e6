// The GGUF container, version 3: typed metadata, a table of tensors, and then their numbers.
// https://github.com/ggml-org/ggml/blob/master/docs/gguf.md
import { writeFile } from "node:fs/promises";
import type { Tensor } from "@agl/gpu-core";
import { discard, type Lazy, sizeOf } from "@agl/gpu-core/internal";

/** A bare number is a 32-bit integer. */
export type Value = string | boolean | number | { float: number } | string[] | number[];
export type Metadata = Record<string, Value | undefined>;

const ALIGNMENT = 32;
const TYPES = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };

/** In Q8_0, each 32 numbers of a row are a 16-bit scale and 32 signed bytes. */
const [BLOCK, BLOCK_BYTES] = [32, 34];
const F32 = { id: 0, bytes: (size: number) => 4 * size, encode: bytesOf };
const Q8_0 = { id: 8, bytes: (size: number) => (size / BLOCK) * BLOCK_BYTES, encode: toEightBits };

function bytesOf(numbers: ArrayBufferView): Uint8Array {
  return new Uint8Array(numbers.buffer, numbers.byteOffset, numbers.byteLength);
}
const uint32 = (value: number) => bytesOf(Uint32Array.of(value));
const uint64 = (value: number) => bytesOf(BigUint64Array.of(BigInt(value)));
const string = (text: string) => [uint64(Buffer.byteLength(text)), Buffer.from(text)];
const padding = (length: number) => new Uint8Array((ALIGNMENT - (length % ALIGNMENT)) % ALIGNMENT);

function typed(value: Value): Uint8Array[] {
  if (typeof value === "string") return [uint32(TYPES.string), ...string(value)];
  if (typeof value === "boolean") return [uint32(TYPES.bool), Uint8Array.of(Number(value))];
  if (typeof value === "number") return [uint32(TYPES.uint32), uint32(value)];
  if ("float" in value) return [uint32(TYPES.float32), bytesOf(Float32Array.of(value.float))];
  const isText = value.every((item) => typeof item === "string");
  const items = isText ? Buffer.concat(value.flatMap(string)) : bytesOf(Int32Array.from(value));
  return [uint32(TYPES.array), uint32(isText ? TYPES.string : TYPES.int32), uint64(value.length), items];
}

/** With `eightBits`, every matrix whose rows are whole blocks is rounded. */
export async function writeGgufFile(
  path: string,
  metadata: Metadata,
  tensors: Record<string, Lazy<Tensor>>,
  eightBits: boolean,
): Promise<void> {
  const pairs = Object.entries(metadata).filter((pair): pair is [string, Value] => pair[1] !== undefined);
  let end = 0;
  const entries = Object.entries(tensors).map(([name, { shape, read }]) => {
    const type = eightBits && shape.length === 2 && (shape[1] as number) % BLOCK === 0 ? Q8_0 : F32;
    // The axis that varies fastest comes first.
    const row = [
      ...string(name),
      uint32(shape.length),
      ...shape.toReversed().map(uint64),
      uint32(type.id),
      uint64(end),
    ];
    end += Math.ceil(type.bytes(sizeOf(shape)) / ALIGNMENT) * ALIGNMENT;
    return { row, type, read };
  });
  const header = Buffer.concat([
    ...[Buffer.from("GGUF"), uint32(3), uint64(entries.length), uint64(pairs.length)],
    ...pairs.flatMap(([key, value]) => [...string(key), ...typed(value)]),
    ...entries.flatMap(({ row }) => row),
  ]);
  async function* pieces() {
    yield* [header, padding(header.length)];
    for (const { type, read } of entries) {
      const tensor = await read();
      const bytes = type.encode(tensor.data);
      yield* [bytes, padding(bytes.length)];
      discard(tensor);
    }
  }
  await writeFile(path, pieces());
}

/** The levels run from −127 to 127, as ggml's kernels negate them. */
function toEightBits(values: Float32Array): Uint8Array {
  const blocks = new DataView(new ArrayBuffer(Q8_0.bytes(values.length)));
  for (let start = 0, at = 0; start < values.length; start += BLOCK, at += BLOCK_BYTES) {
    let largest = 0;
    for (let i = 0; i < BLOCK; i++) largest = Math.max(largest, Math.abs(values[start + i] as number));
    const { bits, value: scale } = halfAbove(largest / 127);
    blocks.setUint16(at, bits, true);
    for (let i = 0; i < BLOCK; i++) blocks.setInt8(at + 2 + i, Math.round((values[start + i] as number) / scale));
  }
  return bytesOf(blocks);
}

/** The least positive 16-bit float that is not below `number`. It is a count of steps of 2^(exponent − 10). */
function halfAbove(number: number): { bits: number; value: number } {
  const exponent = Math.max(-14, Math.floor(Math.log2(number)));
  const steps = Math.max(1, Math.ceil(number * 2 ** (10 - exponent)));
  return { bits: (exponent + 14) * 1024 + steps, value: steps * 2 ** (exponent - 10) };
}
