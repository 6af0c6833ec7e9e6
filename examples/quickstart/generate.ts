// Writes train.jsonl and val.jsonl. Run it with `npx jiti generate.ts`.
import { writeFileSync } from "node:fs";

let state = 1;
/** A whole number from `low` to `high`, from a Lehmer generator, so that the files come out the same each time. */
function between(low: number, high: number): number {
  state = (state * 48_271) % 2_147_483_647;
  return low + (state % (high - low + 1));
}
const pick = <T>(items: T[]) => items[between(0, items.length - 1)] as T;

const WORDS = {
  train: {
    who: ["baker", "farmer", "teacher", "painter", "sailor", "doctor", "driver", "cook"],
    what: ["apples", "pencils", "stamps", "eggs", "coins", "cups", "nails", "cards", "shells", "candles"],
  },
  val: { who: ["gardener", "tailor", "pilot", "nurse"], what: ["lemons", "buttons", "marbles", "tickets", "spoons"] },
};

type Slots = { who: string; what: string; a: number; b: number; c: number; ab: number };
const TEMPLATES: ((slots: Slots) => [question: string, answer: number])[] = [
  ({ who, what, a, b }) => [`A ${who} has ${a} ${what} and buys ${b} more. How many ${what} are there now?`, a + b],
  ({ what, a, b }) => [`One box has ${a} ${what} and another has ${b}. How many ${what} are there in total?`, a + b],
  ({ who, what, a, b }) => [`A ${who} has ${a} ${what} and gives away ${b}. How many ${what} are left?`, a - b],
  ({ who, what, a, b }) => [`A ${who} had ${a} ${what} but lost ${b} of them. How many ${what} remain?`, a - b],
  ({ what, a, b }) => [`A shop had ${a} ${what} and sold ${b}. How many ${what} are still in the shop?`, a - b],
  ({ who, what, a, b }) => [`A ${who} needs ${a} ${what} and has ${b}. How many ${what} are missing?`, a - b],
  ({ what, a, b }) => [`There are ${b} boxes with ${a} ${what} in each. How many ${what} are there?`, a * b],
  ({ who, what, a, b }) => [`A ${who} buys ${a} ${what} at ${b} dollars each. What is the cost in dollars?`, a * b],
  ({ who, what, a, b }) => [`A ${who} packs ${a} ${what} every day. How many are packed in ${b} days?`, a * b],
  ({ what, a, b }) => [`A table has ${b} rows of ${a} ${what}. How many ${what} are on the table?`, a * b],
  ({ what, a, b, ab }) => [`${ab} ${what} are shared equally among ${b} children. How many does each get?`, a],
  ({ who, what, a, b, ab }) => [`A ${who} splits ${ab} ${what} into ${b} equal piles. How many are in a pile?`, a],
  ({ what, a, b, ab }) => [`${ab} ${what} are put into bags of ${b}. How many bags are filled?`, a],
  ({ who, what, a, b, c }) => [`A ${who} has ${a} ${what}, finds ${b}, then finds ${c} more. How many now?`, a + b + c],
  ({ who, what, a, b, c }) => [`A ${who} has ${a} ${what}, sells ${b}, then buys ${c}. How many now?`, a - b + c],
  ({ what, a, b, c }) => [`There are ${b} bags of ${a} ${what} and ${c} loose ones. How many in all?`, a * b + c],
];

for (const [split, count] of [["train", 480] as const, ["val", 128] as const]) {
  const problems = new Map<string, number>();
  while (problems.size < count) {
    const [a, b, c] = [between(12, 60), between(2, 9), between(2, 9)];
    // A fifth of all number pairs are kept for validation.
    if (((a + 2 * b) % 5 === 0) !== (split === "val")) continue;
    const template = TEMPLATES[problems.size % TEMPLATES.length] as (typeof TEMPLATES)[number];
    problems.set(...template({ who: pick(WORDS[split].who), what: pick(WORDS[split].what), a, b, c, ab: a * b }));
  }
  const lines = [...problems].map(([question, answer]) => `${JSON.stringify({ question, answer })}\n`);
  writeFileSync(new URL(`${split}.jsonl`, import.meta.url), lines.join(""));
}
