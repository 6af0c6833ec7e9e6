export interface Task {
  prompt: string;
  answer: number;
}

const OPERATIONS: [sign: string, apply: (a: number, b: number) => number][] = [
  ["*", (a, b) => a * b],
  ["+", (a, b) => a + b],
  ["-", (a, b) => a - b],
];

/** Sums that are too long for a small model to do in its head. `a` differs in each, so none comes up twice. */
const all = Array.from({ length: 640 }, (_, n): Task => {
  const [a, b] = [1000 + ((n * 3571) % 8999), 100 + ((n * 613) % 887)];
  const [sign, apply] = OPERATIONS[n % OPERATIONS.length] as (typeof OPERATIONS)[number];
  return { prompt: `What is ${a} ${sign} ${b}?`, answer: apply(a, b) };
});

export const [train, val] = [all.slice(128), all.slice(0, 128)];
