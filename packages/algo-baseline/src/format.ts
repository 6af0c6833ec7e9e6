import { isSecret } from "@agl/types";

type Time = number | null;

/** One line of JSON, so that a model's text cannot forge a log line or drive the terminal. Keys are hidden. */
export function json(value: unknown, rewrite = (part: unknown) => part): string {
  return JSON.stringify(value ?? null, (key, part) => (isSecret(key, part) ? "[hidden]" : rewrite(part)));
}

export function secondsOf({ startTime, endTime }: { startTime: Time; endTime: Time }): string {
  return startTime === null || endTime === null ? "unknown" : (endTime - startTime).toFixed(2);
}

/** ISO 8601, in this machine's time zone. */
export function localTime(time: Time): string {
  const date = new Date(Math.round((time ?? Number.NaN) * 1000));
  // `toJSON` gives null for a time that is missing or out of range.
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toJSON()?.replace("Z", "") ?? "unknown";
}
