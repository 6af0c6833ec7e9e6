type Value = number | null | undefined;

const NONE = "–";

export function number(value: Value, digits = 3): string {
  if (typeof value !== "number") return NONE;
  const size = Math.abs(value);
  if (size > 0 && (size < 1e-3 || size >= 1e12)) return Number(value.toPrecision(digits)).toExponential();
  // Adding 0 turns −0 into 0.
  return (value + 0).toLocaleString(
    "en",
    size >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits },
  );
}

/** A mean reward, with the three decimals that the command prints. */
export const score = (value: Value) => (typeof value === "number" ? value.toFixed(3) : NONE);

export const signed = (value: Value, format: (value: Value) => string = number) =>
  `${value && value > 0 ? "+" : ""}${format(value)}`;

export const counted = (count: number, noun: string) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export function duration(seconds: Value): string {
  if (typeof seconds !== "number") return NONE;
  if (seconds < 1) return `${Math.round(1000 * seconds)} ms`;
  if (seconds < 120) return `${number(seconds, seconds < 100 ? 2 : 3)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

export const date = (iso: string) =>
  new Date(iso).toLocaleString("en", {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  });

export const SPLITS = { train: "training", val: "validation", test: "test" };

/** These stay apart for colour-blind readers, on light and on dark. */
const COLOURS = ["#2b8cdb", "#e0701f", "#13a67c", "#cc79a7", "#c9a400", "#8a7bdc", "#8c8c8c"];
const GOLDEN_ANGLE = 137.508;

/** Later runs go round the hues by the golden angle, which never lands on one twice. */
export const colourOf = (index: number) =>
  COLOURS[index] ??
  `hsl(${(((index - COLOURS.length) * GOLDEN_ANGLE + 350) % 360).toFixed(1)} 62% ${index % 2 ? 52 : 40}%)`;
