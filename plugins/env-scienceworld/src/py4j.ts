// Py4J's wire format, which the JAR speaks. A command is lines that end with "e", and a reply is one line.

/** A Java object, by the id under which the JVM keeps it. */
export type Handle = { id: string };
export type Value = string | number | boolean | Handle | null;

const ESCAPES: Record<string, string> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r" };
const UNESCAPES: Record<string, string> = { n: "\n", r: "\r" };

/** Escaping keeps a model's text on one line, where it cannot begin a command of its own. */
function encode(value: Value): string {
  if (value === null) return "n";
  if (typeof value === "string") return `s${value.replace(/[\\\n\r]/g, (character) => ESCAPES[character] as string)}`;
  if (typeof value === "object") return `r${value.id}`;
  return `${typeof value === "number" ? "i" : "b"}${value}`;
}

const command = (...lines: string[]) => `${lines.join("\n")}\ne\n`;

export const staticsOf = (className: string): Handle => ({ id: `z:${className}` });
export const construct = (className: string) => command("i", className);
export const invoke = ({ id }: Handle, method: string, args: Value[]) => command("c", id, method, ...args.map(encode));
export const forget = ({ id }: Handle) => command("m", "d", id);

/** A reply is "!", then "y" for success, a letter for the type, and the value. */
export function decode(line: string): { ok: boolean; value: Value } {
  const [ok, type, text] = [line[1] === "y", line.charAt(2), line.slice(3)];
  if (type === "s") return { ok, value: text.replace(/\\(.)/gs, (_, next: string) => UNESCAPES[next] ?? next) };
  if (type === "i" || type === "d") return { ok, value: Number(text) };
  if (type === "b") return { ok, value: text === "true" };
  return { ok, value: text === "" ? null : { id: text } };
}
