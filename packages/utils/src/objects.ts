/** A copy that can be spread over defaults without erasing them. */
export function withoutUndefined<T extends object>(record: T | undefined): Partial<T> {
  return Object.fromEntries(Object.entries(record ?? {}).filter(([, value]) => value !== undefined)) as Partial<T>;
}
