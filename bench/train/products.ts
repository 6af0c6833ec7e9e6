import { ANY, discard, input, matmul, openDevice, zeros } from "@agl/gpu-core";
import { sum } from "@agl/internal";
import type { Row } from "@agl/types";
import { packRows } from "../../packages/policy-onnx/src/engine/prefix-tree.js";

/** The best rate, in operations a second, of a large product with weights laid out in advance. */
export async function peakRate(): Promise<number> {
  const [rows, inner, columns] = [1024, 576, 3072];
  const device = await openDevice("cpu");
  const y = matmul(input("x", [ANY, inner]), input("w", [inner, columns]));
  const program = await device.compile({ y }, { constants: { w: zeros(inner, columns) } });
  const x = zeros(rows, inner);
  let best = Number.POSITIVE_INFINITY;
  for (let i = 0; i < 100; i++) {
    const start = performance.now();
    discard(await program.run({ x }));
    best = Math.min(best, (performance.now() - start) / 1000);
  }
  await device.close();
  return (2 * rows * inner * columns) / best;
}

// SmolLM2-135M with LoRA of rank 8.
const [LAYERS, WIDTH, KV_WIDTH, MLP_WIDTH, VOCABULARY, RANK] = [30, 576, 192, 1536, 49_152, 8];
const FROZEN = LAYERS * WIDTH * (2 * WIDTH + 2 * KV_WIDTH + 3 * MLP_WIDTH);
const LORA = LAYERS * RANK * (9 * WIDTH + 2 * KV_WIDTH + 3 * MLP_WIDTH);

/**
 * The operations of learning `rows`, over their prefix tree. Only the `needed` ones count towards a share of the peak,
 * so that neither repeated work nor masked attention scores can flatter it. The backward pass always has `repeated`
 * the attention scores and the products with LoRA's A. A large tree repeats part of its MLPs too, which is left out.
 */
export function operationsOf(rows: Row[]): { needed: number; repeated: number } {
  const { nodes, targets } = packRows(rows);
  const frozen = 2 * (nodes.length * FROZEN + targets.length * VOCABULARY * WIDTH);
  const lora = 2 * nodes.length * LORA;
  const attention = 4 * sum(nodes.map(({ depth }) => depth + 1)) * LAYERS * WIDTH;
  return {
    // Going backward, a product takes one more for each operand that needs a gradient.
    needed: 2 * frozen + 3 * (lora + attention),
    repeated: attention / 2 + 2 * nodes.length * LAYERS * RANK * (6 * WIDTH + MLP_WIDTH),
  };
}
