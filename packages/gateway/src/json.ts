import { MAX_JSON_DEPTH, nestsDeeperThan } from "@agl/types/internal";

/** Undefined for text that is not JSON, or that nests too deeply to be written out again. */
export function parseJson(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return nestsDeeperThan(value, MAX_JSON_DEPTH) ? undefined : value;
  } catch {
    return undefined;
  }
}
