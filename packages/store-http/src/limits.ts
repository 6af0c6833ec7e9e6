import { MAX_JSON_DEPTH } from "@agl/types/internal";

export const MAX_BODY_MIB = 32;
export const MAX_BODY_BYTES = MAX_BODY_MIB * 2 ** 20;
export const MAX_BATCH_CALLS = 64;

// An empty record takes two bytes to send and hundreds to hold, so the size of a body is no limit by itself.
/** Strings, lists and objects directly inside one list or object. Numbers, such as token ids, are not counted. */
export const MAX_ITEMS = 200_000;
/** Lists and objects in one body. */
export const MAX_VALUES = 4_000_000;

/** Leaves room for a protocol's own objects around a user's value. The store applies the exact limit. */
const MAX_DEPTH = MAX_JSON_DEPTH + 10;

/** The limit that a JSON text passes, if any. Read from the bytes, since it is the parsing that would cost so much. */
export function excessIn(json: Uint8Array): string | undefined {
  const outerItems: number[] = [];
  let [items, values] = [0, 0];
  for (let at = 0; at < json.length; at++) {
    switch (json[at]) {
      case 0x22: // A string: skip to its closing quote, and over whatever a backslash escapes.
        for (at++; at < json.length && json[at] !== 0x22; at++) if (json[at] === 0x5c) at++;
        items++;
        break;
      case 0x5b: // [
      case 0x7b: // {
        if (outerItems.push(items + 1) > MAX_DEPTH) return `nests more than ${MAX_JSON_DEPTH} levels deep. Flatten it.`;
        if (++values > MAX_VALUES) return `holds more than ${MAX_VALUES} lists and objects. Send less at a time.`;
        items = 0;
        break;
      case 0x5d: // ]
      case 0x7d: // }
        if (items > MAX_ITEMS) return `has more than ${MAX_ITEMS} items in one list or object. Send less at a time.`;
        items = outerItems.pop() ?? 0;
    }
  }
  return undefined;
}
