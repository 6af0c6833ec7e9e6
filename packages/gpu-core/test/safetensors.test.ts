import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readSafetensors, writeSafetensors } from "../src/index.js";

const dir = mkdtempSync(join(tmpdir(), "agl-safetensors-"));
const path = join(dir, "x.safetensors");
afterAll(() => rmSync(dir, { recursive: true }));

function writeRaw(dtype, data) {
  const header = Buffer.from(
    JSON.stringify({ x: { dtype, shape: [data.length], data_offsets: [0, data.byteLength] } }),
  );
  writeFileSync(
    path,
    Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer), header, Buffer.from(data.buffer)]),
  );
}

test("reads what it wrote, or the part that is wanted", async () => {
  const a = { shape: [2, 1], data: Float32Array.of(9, 1.5, -2).subarray(1) };
  const b = { shape: [0], data: new Float32Array() };
  await writeSafetensors(path, { a, b });
  expect(await readSafetensors(path)).toEqual({ a, b });
  expect(await readSafetensors(path, (name) => name === "a")).toEqual({ a });
});

test.each([
  ["F16", [0x3c00, 0xc100, 0x0001, 0x7c00, 0x7e00], [1, -2.5, 2 ** -24, Number.POSITIVE_INFINITY, Number.NaN]],
  ["BF16", [0x3f80, 0xc020, 0x0001, 0x7f80], [1, -2.5, 2 ** -133, Number.POSITIVE_INFINITY]],
])("widens %s exactly", async (dtype, bits, numbers) => {
  writeRaw(dtype, Uint16Array.from(bits));
  expect([...(await readSafetensors(path)).x.data]).toEqual(numbers);
});

test("names a number format that it cannot read", async () => {
  writeRaw("I8", Int8Array.of(1));
  await expect(readSafetensors(path)).rejects.toThrow(/holds x as I8/);
});

test("refuses a file cut at any point, and a Git LFS pointer", async () => {
  writeRaw("F32", Float32Array.of(1, 2));
  const whole = readFileSync(path);
  for (const content of [...Array.from(whole, (_, end) => whole.subarray(0, end)), "version https://git-lfs"]) {
    writeFileSync(path, content);
    await expect(readSafetensors(path)).rejects.toThrow(/cut short or is not a safetensors file/);
  }
});
