import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { ANY, input, matmul, openDevice, sliceRows, zeros } from "../src/index.js";

const device = await openDevice("cpu");
afterAll(() => device.close());

const noise = (seed, rows, width) => {
  const values = fc.sample(fc.noBias(fc.integer({ min: -999, max: 999 })), { seed, numRuns: rows * width });
  return { shape: [rows, width], data: Float32Array.from(values, (value) => value / 1000) };
};

async function products(w) {
  const y = matmul(input("x", [ANY, w.shape[1]]), input("w", w.shape), { transposeB: true });
  const programs = await Promise.all(
    [false, true].map((quantized) => device.compile({ y }, { constants: { w }, quantized })),
  );
  return programs.map((program) => async (x) => (await program.run({ x })).y.data);
}

const largestGap = (a, b) => Math.max(...a.map((value, i) => Math.abs(value - b[i])));

test("an 8-bit product of any size is near the exact one, and a row's result does not depend on the others", async () => {
  const sizes = [fc.integer({ min: 2, max: 5 }), fc.constantFrom(3, 12, 48, 192), fc.integer({ min: 1, max: 140 })];
  const property = fc.asyncProperty(...sizes, fc.nat(), async (rows, width, columns, seed) => {
    const [exact, rounded] = await products(noise(seed, columns, width));
    const x = noise(seed + 1, rows, width);
    const y = await rounded(x);
    const gap = largestGap(y, await exact(x));
    expect(gap).toBeGreaterThan(0);
    expect(gap).toBeLessThan(0.02 * Math.sqrt(width));
    expect(await rounded(sliceRows(x, 1, 1))).toEqual(y.subarray(columns, 2 * columns));
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test("a huge column leaves levels for the others", async () => {
  // With a scale of 100 / 127, the small entries would all round to 0.
  const row = (first, rest) => ({ shape: [1, 64], data: new Float32Array(64).fill(rest).fill(first, 0, 1) });
  const [, rounded] = await products(row(0, 1));
  expect((await rounded(row(100, 0.3)))[0] / (63 * 0.3)).toBeCloseTo(1, 0);
});

test("a row of zeros on either side gives zeros", async () => {
  const w = noise(2, 4, 64);
  w.data.fill(0, 0, 64);
  const [, rounded] = await products(w);
  expect(Math.abs((await rounded(noise(1, 1, 64)))[0])).toBe(0);
  expect((await rounded(zeros(1, 64))).map(Math.abs)).toEqual(new Float32Array(4));
});

test.each([1, 2, 9, 40])("%i rows of the largest levels add up without saturating", async (rows) => {
  // An odd width is not turned, so each entry keeps the largest level.
  const filled = (count, value) => ({ shape: [count, 33], data: new Float32Array(count * 33).fill(value) });
  for (const sign of [1, -1]) {
    const [, rounded] = await products(filled(20, sign));
    for (const sum of await rounded(filled(rows, 1))) expect(sum).toBeCloseTo(33 * sign, 3);
  }
});
