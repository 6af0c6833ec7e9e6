const DAY_MS = 86_400_000;

/** Dates 53 days apart, each written out in one of four ways. */
export function dates(): { text: string; date: string }[] {
  return Array.from({ length: 160 }, (_, index) => {
    const date = new Date(Date.UTC(2001, 0, 1) + index * 53 * DAY_MS);
    const [locale, dateStyle] = [index % 2 ? "en-US" : "en-GB", index % 4 < 2 ? "long" : "full"] as const;
    return {
      text: date.toLocaleDateString(locale, { dateStyle, timeZone: "UTC" }),
      date: date.toISOString().slice(0, 10),
    };
  });
}
