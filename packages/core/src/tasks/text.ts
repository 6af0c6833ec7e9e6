import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { invalid } from "./table.js";

/** The text of a file in UTF-8, or in the encoding that its byte order mark names, with `\n` ending every line. */
export function decodeText(path: string, bytes: Uint8Array): string {
  try {
    const text = new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
    return unfence(text.replace(/\r\n?/g, "\n"));
  } catch (cause) {
    throw notUnicode(path, cause);
  }
}

/** Blanks the code fence around tasks that were pasted from a chat. */
function unfence(text: string): string {
  return text.startsWith("```") ? text.replace(/^```\w*|(?<=\n)```\s*$/g, "") : text;
}

export function notUnicode(path: string, cause?: unknown): Error {
  const problem = "the text is not UTF-8, and the file does not say which encoding it is in.";
  return invalid(path, `${problem} Save it as UTF-8, which in Excel is "CSV UTF-8".`, cause);
}

export const hasLooseAccents = (text: string) => /[\u0300-\u036f]/.test(text);

/** Joins accents that were saved apart from their letters, as macOS does. They look the same but would never match. */
export const composeAccents = (text: string) => (hasLooseAccents(text) ? text.normalize("NFC") : text);
