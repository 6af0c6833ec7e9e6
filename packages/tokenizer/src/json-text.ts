import { MAX_JSON_DEPTH } from "@agl/types/internal";

// These work on JSON as text, because parsing and printing would change what a model wrote:
// 1.0 becomes 1, long integers lose digits, and keys that look like numbers move to the front.

const LEXEME = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s{}[\],:]+/gs;

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Valid JSON in the spacing that chat templates use, which is that of Python's `json.dumps`. */
export function respace(json: string): string {
  const lexemes = (json.match(LEXEME) ?? []).map((lexeme) => {
    if (lexeme === "," || lexeme === ":") return `${lexeme} `;
    return lexeme.startsWith('"') ? JSON.stringify(JSON.parse(lexeme)) : lexeme;
  });
  return lexemes.join("");
}

/** The JSON object at the start of `text`, as the source of each member, and what follows it. Null if there is none. */
export function readObject(text: string): { members: Map<string, string>; rest: string } | null {
  if (!text.trimStart().startsWith("{")) return null;
  const members: [key: string, value: string][] = [];
  let depth = 0;
  let keyStart = text.indexOf("{") + 1;
  let colon = -1;
  for (const { 0: lexeme, index } of text.matchAll(LEXEME)) {
    if (depth === 1 && lexeme === ":") colon = index;
    if (depth === 1 && (lexeme === "," || lexeme === "}") && colon > keyStart) {
      members.push([text.slice(keyStart, colon), text.slice(colon + 1, index).trim()]);
      keyStart = index + 1;
    }
    if (lexeme === "{" || lexeme === "[") depth++;
    if (lexeme === "}" || lexeme === "]") depth--;
    // Half the limit on records, so that a request which quotes this object back is still accepted.
    if (depth > MAX_JSON_DEPTH / 2) return null;
    if (depth > 0) continue;
    if (!isJson(text.slice(0, index + 1))) return null;
    return { members: new Map(members.map(([key, value]) => [JSON.parse(key), value])), rest: text.slice(index + 1) };
  }
  return null;
}
