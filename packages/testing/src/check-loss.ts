import { AglError, type Loss, parseOptions, type Row, type Scores } from "@agl/types";
import { randomStream } from "@agl/utils";
import { z } from "zod";

const optionsSchema = z.strictObject({
  logprobs: z.array(z.number()).optional().describe("The points tried lie around these, such as the old log-probs."),
  tolerance: z.number().positive().default(1e-3).describe("Relative to the row's largest slope."),
});
export type CheckLossOptions = z.input<typeof optionsSchema>;

/** A power of two, so that a score on its grid and both its neighbours are exact in 32 bits. */
const STEP = 2 ** -10;
/** How far the points stray from the centre: from inside the narrowest clipping range to well past the widest. */
const SPREADS = [0, 0.01, 0.1, 0.1, 0.3, 0.3, 1, 1, 2, 2];
const DERIVATIVES = { logprobs: "dLogprobs", entropy: "dEntropy" } as const;

/** Throws unless the derivatives that `loss` returns for `row` are those of its value, by finite differences. */
export function checkLoss<R extends Row>(loss: Loss<R>, row: R, options: CheckLossOptions = {}): void {
  const { logprobs: centre, tolerance } = parseOptions("checkLoss()", optionsSchema, options);
  const sampled = [...row.response.keys()].filter((t) => row.mask?.[t] !== 0);
  if (sampled.length === 0) throw fault("the row has no sampled token, so there is nothing to check. Give it some.");
  const random = randomStream("checkLoss");

  for (const spread of SPREADS) {
    const point = { logprobs: new Float32Array(row.response.length), entropy: new Float32Array(row.response.length) };
    for (const t of sampled) {
      point.logprobs[t] = onGrid(Math.min(-STEP, (centre?.[t] ?? -2) + spread * (2 * random() - 1)));
      point.entropy[t] = onGrid(0.1 + 3 * random());
    }
    const evaluate = (scores: Partial<Scores>) => loss(structuredClone({ ...point, ...scores }), row);
    const result = evaluate({});
    if (!Number.isFinite(result.value)) throw fault(`\`value\` is ${result.value} at log-probs ${point.logprobs}.`);
    if (evaluate({}).value !== result.value) throw fault("two calls with the same scores gave different values.");

    for (const input of ["logprobs", "entropy"] as const) {
      const name = DERIVATIVES[input];
      const claimed = result[name] ?? (input === "entropy" ? row.response.map(() => 0) : []);
      if (claimed.length !== row.response.length) {
        throw fault(`\`${name}\` has ${claimed.length} entries for ${row.response.length} tokens. Give one for each.`);
      }
      const slope = (t: number, step: number) => {
        const moved = point[input].map((score, index) => (index === t ? score + step : score));
        return (evaluate({ [input]: moved }).value - result.value) / step;
      };
      // A true derivative lies between the slopes to its left and right, also where clipping puts a kink between them.
      const brackets = sampled.map((t) => ({ t, slopes: [slope(t, -STEP), slope(t, STEP)] }));
      const largest = brackets.reduce((most, { slopes }) => Math.max(most, ...slopes.map(Math.abs)), 0);
      const slack = tolerance * largest + (Math.abs(result.value) * 2 ** -23) / STEP;
      for (const { t, slopes } of brackets) {
        const [given, low, high] = [claimed[t] as number, Math.min(...slopes), Math.max(...slopes)];
        if (given >= low - slack && given <= high + slack) continue;
        const found = `\`${name}[${t}]\` is ${short(given)}, but \`value\` has slope ${short((low + high) / 2)}`;
        const remedy = "Fix the derivative. If part of the loss is held constant on purpose, put that part in the row.";
        throw fault(`${found} at \`${input}[${t}]\` = ${short(point[input][t] as number)}. ${remedy}`);
      }
    }
  }
}

const onGrid = (value: number) => Math.round(value / STEP) * STEP;
const short = (value: number) => Number(Number(value).toPrecision(4));
const fault = (problem: string) => new AglError("AGL_INVALID_INPUT", `checkLoss(): ${problem}`);
