import { zeros } from "@agl/gpu-core";
import type { DeviceName, Handle } from "@agl/gpu-core/internal";
import type { Row } from "@agl/types";
import { sum } from "@agl/utils";
import { chooseDevice } from "../../packages/policy-onnx/src/engine/devices.js";
import { packRows } from "../../packages/policy-onnx/src/engine/prefix-tree.js";

/** The device's kernels, and the best rate of a large product with them, in operations a second. */
export async function peakRate(name: DeviceName): Promise<{ kernels: string; peak: number }> {
  const [rows, inner, columns] = [1008, 768, 3072];
  const { device } = await chooseDevice({ device: name, arithmetic: "fastest" });
  const weight = await device.pack({
    format: "bfloat16",
    shape: [columns, inner],
    data: new Uint8Array(2 * columns * inner),
  });
  const [x, y, corner] = [
    await device.upload(zeros(rows, inner)),
    ...device.allocate([
      [rows, columns],
      [1, columns],
    ]),
  ] as [Handle, Handle, Handle];
  let best = Number.POSITIVE_INFINITY;
  for (let i = 0; i < 50; i++) {
    const start = performance.now();
    await device.project({ x, linears: [{ weight }], ys: [y] });
    // A GPU has finished only when something can be read back.
    await device.copyRows(corner, [0], y, [0]);
    await device.download(corner);
    best = Math.min(best, (performance.now() - start) / 1000);
  }
  await device.close();
  return { kernels: device.description, peak: (2 * rows * inner * columns) / best };
}

// SmolLM2-135M with LoRA of rank 8.
const [LAYERS, WIDTH, KV_WIDTH, MLP_WIDTH, VOCABULARY, RANK] = [30, 576, 192, 1536, 49_152, 8];
const FROZEN = LAYERS * WIDTH * (2 * WIDTH + 2 * KV_WIDTH + 3 * MLP_WIDTH);
const LORA = LAYERS * RANK * (9 * WIDTH + 2 * KV_WIDTH + 3 * MLP_WIDTH);

/**
 * The operations that learning `rows` needs, over their prefix tree: the output layer both ways, and the layers backward.
 * Their forward pass is the sampler's work. Nothing repeated counts, and no masked score, so neither can flatter a share.
 */
export function operationsOf(rows: Row[]): number {
  const { nodes, targets } = packRows(rows);
  const [frozen, head] = [2 * nodes.length * FROZEN, 2 * targets.length * VOCABULARY * WIDTH];
  const lora = 2 * nodes.length * LORA;
  const attention = 4 * sum(nodes.map(({ depth }) => depth + 1)) * LAYERS * WIDTH;
  // Going backward, a product takes one more for each operand that needs a gradient.
  return frozen + 2 * (head + lora + attention);
}
