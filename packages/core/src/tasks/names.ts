/** What remains of a name without its case, accents, spaces and punctuation: `Ground Truth` gives `groundtruth`. */
export function looseName(name: string): string {
  return name
    .normalize("NFD")
    .toLowerCase()
    .replace(/[\s_-]|[\u0300-\u036f]/g, "");
}

/** The key of the schema that a name stands for, if any. */
export function schemaKeyFor(name: string, keys: readonly string[]): string | undefined {
  if (keys.includes(name)) return name;
  const loose = looseName(name);
  return keys.find((key) => looseName(key) === loose);
}

/**
 * The keys for a row of column headers. A header takes the spelling of the schema's key that it matches.
 * Otherwise one that opens with a capital is taken for a spreadsheet heading, and is spelt as code would spell it.
 */
export function keysForHeaders(headers: readonly string[], keys: readonly string[]): string[] {
  // Beside `question`, a lone capital is deliberate, as are the `A` to `D` of a multiple-choice file.
  const keepsLetters = headers.some((header) => /^\p{Ll}/u.test(header));
  const exact = new Set(headers);
  return headers.map((header) => {
    const isHeading = /^\p{Lu}/u.test(header) && !(keepsLetters && header.length === 1);
    const key = schemaKeyFor(header, keys) ?? (isHeading ? headingToKey(header) : header);
    return exact.has(key) ? header : key;
  });
}

/** `Question` and `QUESTION` give `question`, `Ground Truth` gives `ground_truth`, `GroundTruth` gives `groundTruth`. */
function headingToKey(heading: string): string {
  const lowered = heading.replace(/[\p{L}\p{N}]+/gu, (word) =>
    /\p{Ll}/u.test(word) ? word.replace(/^\p{Lu}+/u, (capitals) => capitals.toLowerCase()) : word.toLowerCase(),
  );
  return lowered.replace(/\s+/g, "_");
}
