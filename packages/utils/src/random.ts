import { createHash } from "node:crypto";

type Label = string | number;

const digest = (labels: Label[]) => createHash("sha256").update(JSON.stringify(labels)).digest();

/** A seed in [0, 2³¹) that depends only on the labels. Deriving seeds means that no generator state is ever stored. */
export function deriveSeed(...labels: Label[]): number {
  return digest(labels).readUInt32LE() >>> 1;
}

/** Numbers in [0, 1) that depend only on the labels, from the sfc32 generator. */
export function randomStream(...labels: Label[]): () => number {
  const bytes = digest(labels);
  let [a, b, c, counter] = [bytes.readInt32LE(0), bytes.readInt32LE(4), bytes.readInt32LE(8), bytes.readInt32LE(12)];
  return () => {
    const output = (a + b + counter) | 0;
    counter = (counter + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + output) | 0;
    return (output >>> 0) / 2 ** 32;
  };
}

/** A Fisher-Yates shuffle of a copy. */
export function shuffled<T>(items: readonly T[], random: () => number): T[] {
  const result = [...items];
  for (let i = result.length - 1; i > 0; i--) {
    const j = Math.floor(random() * (i + 1));
    [result[i], result[j]] = [result[j] as T, result[i] as T];
  }
  return result;
}
