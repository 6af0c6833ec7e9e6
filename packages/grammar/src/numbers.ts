// JSON numbers between bounds. xgrammar's own conversion lets 1.5 through a `maximum` of 1.
import { oneOf, optional, type Rules } from "./ebnf.js";

/** The most digits after the point. */
const DECIMALS = 12;

export interface Bounds {
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
}

/** Undefined if no number fits. None is past 2⁵³, where JavaScript would round it. */
export function numberWithin(rules: Rules, bounds: Bounds, isInteger: boolean): string | undefined {
  const { minimum = -Infinity, maximum = Infinity, exclusiveMinimum = -Infinity, exclusiveMaximum = Infinity } = bounds;
  const decimals = isInteger ? 0 : DECIMALS;
  // A number is held as a count of its smallest units, and judged as a reader of JSON would parse it.
  const limit = BigInt(Number.MAX_SAFE_INTEGER) * 10n ** BigInt(decimals);
  const firstWhere = (holds: (value: number) => boolean) => {
    let [low, high] = [-limit, limit + 1n];
    while (low < high) {
      const middle = (low + high) >> 1n;
      if (holds(Number(`${middle}e-${decimals}`))) high = middle;
      else low = middle + 1n;
    }
    return low;
  };
  const least = firstWhere((value) => value >= minimum && value > exclusiveMinimum);
  const most = firstWhere((value) => value > maximum || value >= exclusiveMaximum) - 1n;
  if (least > most) return undefined;

  const signs = [];
  if (most >= 0n) signs.push(magnitudes(rules, least > 0n ? least : 0n, most, decimals));
  if (least < 0n) signs.push(`"-" ${magnitudes(rules, most < 0n ? -most : 1n, -least, decimals)}`);
  return rules.rule(oneOf(signs));
}

/** The numbers from `least` to `most` units, with one alternative for each count of digits before the point. */
function magnitudes(rules: Rules, least: bigint, most: bigint, decimals: number): string {
  const digitsOf = (units: bigint) => String(units).padStart(decimals + 1, "0");
  const [low, high] = [digitsOf(least), digitsOf(most)];
  const lengths = Array.from({ length: high.length - low.length + 1 }, (_, i) => low.length + i);

  /** The digits from `from` to `to`, which are equally long. Zeros at the end of a fraction may be left out. */
  function between(from: string, to: string): string {
    if (from === "") return '""';
    return rules.named(`digits ${from} ${to} ${decimals}`, () => {
      const [a, b] = [Number(from[0]), Number(to[0])];
      const [zeros, nines] = ["0".repeat(from.length - 1), "9".repeat(from.length - 1)];
      const spans: [number, number, string, string][] =
        a === b
          ? [[a, a, from.slice(1), to.slice(1)]]
          : [
              [a, a, from.slice(1), nines],
              [a + 1, b - 1, zeros, nines],
              [b, b, zeros, to.slice(1)],
            ];
      const choices = spans.flatMap(([x, y, low, high]) => (x > y ? [] : `[${x}-${y}] ${between(low, high)}`));
      const digits = from.length === decimals ? `"." ${oneOf(choices)}` : oneOf(choices);
      return from.length <= decimals && Number(from) === 0 ? optional(digits) : digits;
    });
  }

  const ofLength = (length: number) =>
    between(length === low.length ? low : "1".padEnd(length, "0"), length === high.length ? high : "9".repeat(length));
  return oneOf(lengths.map(ofLength));
}
