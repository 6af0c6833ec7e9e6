const BAR_WIDTH = 24;

export function bar(share: number): string {
  const filled = Math.round(BAR_WIDTH * Math.min(1, Math.max(0, share)));
  return "━".repeat(filled) + "─".repeat(BAR_WIDTH - filled);
}

export function duration(seconds: number): string {
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

export const decimal = (value: number | null | undefined) =>
  Number.isFinite(value) ? Number(value).toFixed(3) : "none";
export const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const megabytes = (bytes: number) => `${Math.round(bytes / 1e6)} MB`;
export const percent = (share: number) => `${Number((100 * share).toPrecision(2))}%`;

/** The text of a stored task, with its images named as shortly as a transcript's are. */
export const markImages = (text: string) => text.replace(/agl-image:([\da-f]{8})[\da-f]{56}/g, "[image $1]");
