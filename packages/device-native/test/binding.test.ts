import { existsSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openNativeDevice } from "../src/index.js";
import { openKernels } from "../src/kernels.js";

const built = existsSync(new URL(`../prebuilds/${process.platform}-${process.arch}/kernels.node`, import.meta.url));
if (!built) console.warn("Skipped: the native kernels, which need a C compiler.");

describe.runIf(built)("the native kernels", () => {
  const floats = (length) => new Float32Array(length).fill(0.5);

  /** A sound call of each kernel. */
  function soundCalls(kernels) {
    const matrix = floats(kernels.packedLength(0, 5, 3));
    kernels.pack(0, 5, 3, new Uint8Array(60), undefined, matrix);
    const [order, seen] = [Int32Array.of(1, 0), Int32Array.of(2, 0, 2, 0, 0, 1, 2, 0)];
    return {
      pack: [3, 2, 3, new Uint8Array(6), floats(2), floats(kernels.packedLength(3, 2, 3))],
      embed: [2, matrix, Int32Array.of(4, 0), floats(6)],
      product: [2, false, true, matrix, floats(6), floats(10), floats(10), floats(5), 3, floats(6), floats(96)],
      narrow: [2, 3, 4, 0.5, floats(8), floats(96), floats(6)],
      outer: [2, 3, 4, false, floats(6), floats(8), floats(12)],
      norm: [2, 3, 0.1, floats(3), floats(6), floats(6), floats(6), floats(6)],
      rotate: [2, 3, 2, false, floats(4), floats(4), floats(24), floats(24)],
      swiglu: [2, 3, true, ...Array.from({ length: 6 }, () => floats(6))],
      softmax: [2, 3, floats(6), floats(2), floats(2), floats(6)],
      attend: [
        2,
        2,
        1,
        4,
        3,
        true,
        order,
        Int32Array.of(0, 1),
        seen,
        ...[16, 12, 12, 16, 4, 16, 16, 12, 12].map(floats),
      ],
    };
  }

  test("refuse every array that is too short, too long, of another type or freed", () => {
    const { kernels } = openKernels(2);
    for (const [name, args] of Object.entries(soundCalls(kernels))) {
      kernels[name](...args);
      for (const [i, arg] of args.entries()) {
        if (!ArrayBuffer.isView(arg)) continue;
        const [longer, freed] = [new arg.constructor(arg.length + 1), arg.slice()];
        longer.set(arg);
        structuredClone(freed, { transfer: [freed.buffer] });
        for (const bad of [arg.subarray(1), longer, freed, Float64Array.from(arg), [...arg], null]) {
          expect(() => kernels[name](...args.with(i, bad)), `${name} ${i}`).toThrow(`Argument ${i + 1} of a kernel`);
        }
      }
    }
    kernels.close();
    expect(() => kernels.softmax(1, 1, floats(1), floats(1))).toThrow(/closed/);
  });

  test("refuse every size and index that is out of range", () => {
    const { kernels } = openKernels(2);
    const wild = fc.oneof(fc.integer({ min: -(2 ** 31), max: -1 }), fc.integer({ min: 50 }));
    const property = fc.property(
      fc.constantFrom(...Object.keys(soundCalls(kernels))),
      fc.nat(),
      fc.nat(),
      wild,
      (name, pick, at, value) => {
        const args = soundCalls(kernels)[name];
        const places = [...args.keys()].filter((i) => Number.isInteger(args[i]) || args[i] instanceof Int32Array);
        const i = places[pick % places.length];
        // A depth or a horizon is never an index, and may be large.
        fc.pre(!(name === "attend" && value > 0 && (i === 7 || (i === 8 && at % 4 === 3))));
        const bad = typeof args[i] === "number" ? value : args[i].with(at % args[i].length, value);
        expect(() => kernels[name](...args.with(i, bad))).toThrow(RangeError);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 500 });
    kernels.close();
  });

  test("a device refuses tensors whose shapes do not fit", async () => {
    const device = openNativeDevice({ threads: 1 });
    const weight = await device.pack({ format: "float32", data: new Uint8Array(48), shape: [4, 3] });
    const [x, y] = device.allocate([
      [2, 3],
      [2, 5],
    ]);
    await expect(device.project({ x, linears: [{ weight }], ys: [y] })).rejects.toThrow(RangeError);
    await expect(device.copyRows(y, [0], x, [0])).rejects.toThrow(RangeError);
    await expect(device.embed(x, weight, [0, 4], 1)).rejects.toThrow(RangeError);
    await device.close();
  });

  test("results that are alive never overlap, and their memory is used again once they are freed", async () => {
    const device = openNativeDevice({ threads: 1 });
    const allocate = (floats) => device.allocate([[floats]], "results")[0];
    const whole = allocate(1 << 24);
    const overlap = ({ data: a }, { data: b }) =>
      a.buffer === b.buffer && a.byteOffset < b.byteOffset + b.byteLength && b.byteOffset < a.byteOffset + a.byteLength;
    const moves = fc.array(fc.record({ floats: fc.nat(9e6), freed: fc.nat(8) }), { maxLength: 30 });
    device.free([whole]);
    const property = fc.property(moves, (moves) => {
      const alive = [];
      for (const { floats, freed } of moves) {
        const tensor = allocate(floats);
        expect(alive.some((other) => overlap(other, tensor))).toBe(false);
        alive.push(tensor);
        device.free(alive.splice(freed, 1));
      }
      // Freeing twice does no harm.
      device.free([...alive, ...alive]);
      const again = allocate(1 << 24);
      expect(overlap(again, whole)).toBe(true);
      device.free([again]);
    });
    fc.assert(property, { seed: 1 });
    await device.close();
  });
});
