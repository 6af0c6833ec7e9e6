import { UNBOUND } from "./facts.js";
import type { Atom, Term } from "./pddl.js";
import { badGame, MAX_DEPTH, quote } from "./source.js";

/** A piece of a grammar's text. `place` is for errors that show only in play. */
export type Part =
  | { kind: "text"; text: string }
  | { kind: "symbol"; symbol: string; place: string }
  | { kind: "entity"; variable: string; field: "name" | "id" | "indefinite"; place: string }
  | { kind: "list"; item: Part[]; query: Atom[]; place: string };

const PART = /([^#{}[\]]+)|#([^#\n]+)#|\{([^{}]*)\}|\[\{([^|{}]*)\|([^{}]*)\}\]/y;
const OPERAND = /\s*(?:'([^'\\]*)'|(\w+)(?:\.(name|id|indefinite))?(?: or \2\.id)?)\s*(?:\+(?!\s*$)|$)/y;

/** Parses text with `#symbol#`, `{expression}` and `[{item | query}]` in it. */
export function parsePhrase(phrase: string, place: string): Part[] {
  const expected = "plain text, #symbol#, {expression} or [{item | query}]";
  return scan(phrase.replace(/^[\r\n]+/, ""), PART, place, expected).flatMap((match): Part[] => {
    const [, text, symbol, expression, item = "", query = ""] = match;
    if (text !== undefined) return [{ kind: "text", text: text.replaceAll("\\n", "\n") }];
    if (symbol !== undefined) return [{ kind: "symbol", symbol, place }];
    if (expression !== undefined) return parseExpression(expression, place);
    const parts = item.includes("#") ? parsePhrase(item.trim(), place) : parseExpression(item, place);
    return [{ kind: "list", item: parts, query: parseQuery(query, place), place }];
  });
}

/** TextWorld hands these to Python. Here they are a sum of quoted text and entities' fields, and nothing is evaluated. */
function parseExpression(expression: string, place: string): Part[] {
  const operands = scan(expression, OPERAND, place, "'text', x.name, x.id or x.indefinite, joined by +");
  return operands.map(([, text = "", variable, field = "name"]) =>
    variable === undefined
      ? { kind: "text", text }
      : { kind: "entity", variable, field: field as "name" | "id" | "indefinite", place },
  );
}

/** Parses `p(x:type, y:type) & q(y:type)`. */
export function parseQuery(query: string, place: string): Atom[] {
  if (query.split(/[&,]/, MAX_DEPTH + 1).length > MAX_DEPTH)
    throw badGame(place, `A query may have ${MAX_DEPTH} terms.`);
  const variables = new Map<string, Term>();
  const malformed = (text: string) =>
    badGame(place, `Expected predicate(name:type, …), but found ${quote(text.trim())}.`);
  return query.split("&").map((text) => {
    const [, predicate, args] = text.trim().match(/^([\w-]+)\(([^()]*)\)$/) ?? [];
    if (predicate === undefined || args === undefined) throw malformed(text);
    const terms = args.split(",").map((arg) => {
      const [, name, type] = arg.trim().match(/^(\w+)\s*:\s*(\w+)$/) ?? [];
      if (name === undefined || type === undefined) throw malformed(text);
      const variable = variables.get(name) ?? { name, type, value: UNBOUND };
      variables.set(name, variable);
      return variable;
    });
    return { kind: "atom", predicate, terms };
  });
}

/** Matches a sticky pattern again and again, to the end of the text. */
function scan(text: string, pattern: RegExp, place: string, expected: string): RegExpExecArray[] {
  const matches = [];
  for (let at = 0; at < text.length; at = pattern.lastIndex) {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (!match) throw badGame(place, `Expected ${expected}, but found ${quote(text.slice(at))}.`);
    matches.push(match);
  }
  return matches;
}
