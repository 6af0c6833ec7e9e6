import fc from "fast-check";
import { expect, test } from "vitest";
import { quantize, widen } from "../src/internal.js";

test("levels that fit are kept exactly, and two of four bits share a byte with the first low", () => {
  const matrix = { data: Float32Array.of(-4, 3.5, 0.5, 0, 8, -1, 2, 3), shape: [2, 4] };
  const stored = quantize(matrix, "int4");
  expect([...stored.data]).toEqual([0x78, 0x01, 0x18, 0xde]);
  expect([...stored.scales.data]).toEqual([0.5, -1]);
  expect(widen(stored).data.map((x) => x + 0)).toEqual(matrix.data);
});

test.each([
  ["int8", 128],
  ["int4", 8],
])("%s is within a level of each weight, by its own block's size", (format, levels) => {
  const property = fc.property(
    fc.integer({ min: 1, max: 3 }),
    fc.integer({ min: 1, max: 50 }),
    fc.nat(),
    (rows, pairs, phase) => {
      const width = 2 * pairs;
      // Neighbouring blocks differ a hundredfold, and some are all zeros.
      const sizeAt = (i) => [1, 100, 0][(Math.floor(i / width) + Math.floor((i % width) / 32)) % 3];
      const data = Float32Array.from({ length: rows * width }, (_, i) => sizeAt(i) * Math.sin(phase + 1.7 * i));
      const rounded = widen(quantize({ data, shape: [rows, width] }, format)).data;
      expect(data.findIndex((value, i) => !(Math.abs(rounded[i] - value) <= (1.2 * sizeAt(i)) / levels))).toBe(-1);
    },
  );
  fc.assert(property, { seed: 1 });
});
