const DAY_MS = 86_400_000;

/** Dates 53 days apart, as in "Friday, 23 February 2001", "17 Apr 2001", "June 9, 2001" and "8/1/01". */
export function dates(): { text: string; date: string }[] {
  const styles = [
    ["en-GB", "full"],
    ["en-GB", "medium"],
    ["en-US", "long"],
    ["en-US", "short"],
  ] as const;
  return styles.flatMap(([locale, dateStyle], offset) =>
    Array.from({ length: 40 }, (_, index) => {
      const date = new Date(Date.UTC(2001, 0, 1) + (4 * index + offset + 1) * 53 * DAY_MS);
      return {
        text: date.toLocaleDateString(locale, { dateStyle, timeZone: "UTC" }),
        date: date.toISOString().slice(0, 10),
      };
    }),
  );
}
