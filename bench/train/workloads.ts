import { randomStream } from "@agl/utils";
import { png } from "../../packages/utils/test/pictures.js";

export const MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";

/** Rollouts of fixed lengths. Each turn appends a text to the rollout, then exactly `sampled` tokens. */
export interface Script {
  rollouts: string[][];
  sampled: number;
  steps: number;
}

/** What one side measured. Times are seconds a step. */
export interface Cost {
  sampling: number;
  learning: number;
  step: number;
  peakBytes: number;
}

const WORDS = "the of and to in is that for it as with was on be by at this have from or one had not but".split(" ");

/** A text of exactly `tokens` tokens, since each word is one. */
function text(tokens: number, ...label: (string | number)[]): string {
  const random = randomStream("bench", ...label);
  return Array.from({ length: tokens }, () => ` ${WORDS[Math.floor(random() * WORDS.length)]}`).join("");
}

/** `copies` rollouts of each of `tasks` prompts. */
export const groups = (tasks: number, copies: number, steps: number): Script => ({
  rollouts: Array.from({ length: tasks * copies }, (_, i) => [text(256, Math.floor(i / copies))]),
  sampled: 32,
  steps,
});

export const SCRIPTS = {
  b: groups(1, 8, 3),
  c: {
    rollouts: Array.from({ length: 4 * 4 }, (_, i) => [
      text(2000, "system") + text(60, "task", Math.floor(i / 4)),
      ...[1, 2, 3].map((turn) => text(60, "observation", i, turn)),
    ]),
    sampled: 30,
    steps: 1,
  },
  d: { rollouts: [[text(7968)]], sampled: 32, steps: 1 },
} satisfies Record<string, Script>;

/** Eight replies of exactly `sampled` tokens to one question about each picture, in one step. */
export interface Pictures {
  model: string;
  /** Each is one tile of this many pixels a side. What it shows makes no difference to the work. */
  imageSize: number;
  /** PNG files, in base64. */
  pictures: string[];
  question: string;
  sampled: number;
}

/** A square of one shade, in base64. */
export const picture = (shade: number, side: number) => Buffer.from(png(shade, side, side)).toString("base64");

export const PICTURES: Pictures = {
  model: "HuggingFaceTB/SmolVLM-256M-Instruct",
  imageSize: 512,
  pictures: [picture(128, 512)],
  question: "What is the total on this receipt?",
  sampled: 16,
};

export const TITLES = {
  a: "(a) the quickstart, 8 tasks × 8",
  b: "(b) 8 × (256 + 32)",
  c: "(c) an agent, 16 × 4 turns",
  d: "(d) one row of 8,000",
  e: "(e) 8 × (an image + 16)",
};

export const quiet = { debug() {}, info() {}, warn() {}, error() {} };
