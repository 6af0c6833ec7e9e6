export function number(value: number | null | undefined): string {
  if (value === null || value === undefined) return "none";
  const digits = Math.abs(value) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString("en", digits);
}

export function seconds(value: number): string {
  if (value < 1) return `${Math.round(1000 * value)} ms`;
  if (value < 120) return `${number(value)} s`;
  return value < 7200 ? `${Math.round(value / 60)} min` : `${Math.round(value / 3600)} h`;
}

/** They stay apart for colour-blind readers, on light and on dark. */
const COLOURS = ["#2b8cdb", "#e0701f", "#13a67c", "#cc79a7", "#c9a400", "#8a7bdc", "#8c8c8c"];
export const colourOf = (run: number) => COLOURS[run % COLOURS.length] as string;
