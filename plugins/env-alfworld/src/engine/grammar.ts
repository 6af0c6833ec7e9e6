import { parseOrRefuse } from "@agl/utils";
import { z } from "zod";
import { UNBOUND } from "./facts.js";
import type { Atom, Term } from "./pddl.js";
import { badGame, MAX_DEPTH, quote, type Source } from "./source.js";
import type { Bindings, World } from "./world.js";

export interface Grammar {
  intro: Part[];
  /** By the action's name in lower case. */
  actions: Map<string, { template: Part[]; feedback: Part[] }>;
  rules: Map<string, { condition: Atom[]; rhs: Part[] }[]>;
}

/** The symbols that join a list. */
const LIST = { empty: "list_empty", separator: "list_separator", last: "list_last_separator" };

const rulesSchema = z.record(z.string(), z.array(z.object({ condition: z.string().optional(), rhs: z.string() })));

/** The blocks of a grammar, with their phrases still as text. */
interface Blocks {
  rules: Map<string, z.output<typeof rulesSchema>[string]>;
  actions: Map<string, Map<string, string>>;
}

/** Parses only what `actions` and the introduction can reach, since the official files have malformed rules elsewhere. */
export function parseGrammar(source: Source, actions: string[]): Grammar {
  const blocks = readBlocks(source);
  const wanted = new Map<string, string>();
  function want(part: Part): void {
    if (part.kind === "symbol") wanted.set(part.symbol, part.place);
    if (part.kind !== "list") return;
    for (const symbol of Object.values(LIST)) wanted.set(symbol, part.place);
    part.item.forEach(want);
  }
  function phrase(text: string, place: string): Part[] {
    const parts = parsePhrase(text, place);
    parts.forEach(want);
    return parts;
  }

  const grammar: Grammar = { intro: phrase("#intro#", source.name), actions: new Map(), rules: new Map() };
  for (const name of actions) {
    const place = `${source.name}, action ${quote(name)}`;
    const [template, feedback] = ["template", "feedback"].map((key) => blocks.actions.get(name)?.get(key));
    if (template === undefined || feedback === undefined) throw badGame(place, "It needs a template and a feedback.");
    if (!grammar.actions.has(name))
      grammar.actions.set(name, { template: phrase(template, place), feedback: phrase(feedback, place) });
  }
  // The loop also visits the symbols that its own phrases add.
  for (const [symbol, usedAt] of wanted) {
    const alternatives = blocks.rules.get(symbol);
    if (!alternatives) throw badGame(usedAt, `There is no rule ${quote(symbol)}.`);
    const place = `${source.name}, rule ${quote(symbol)}`;
    const parsed = alternatives.map(({ condition, rhs }) => ({
      condition: condition ? parseQuery(condition, place) : [],
      rhs: phrase(rhs, place),
    }));
    grammar.rules.set(symbol, parsed);
  }
  return grammar;
}

/** Reads `grammar :: """JSON""";` and `action Name { key :: "text"; … }`. */
function readBlocks(source: Source): Blocks {
  const { text } = source;
  const blocks: Blocks = { rules: new Map(), actions: new Map() };
  let at = 0;
  function take(pattern: RegExp): string[] | null {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (match) at = pattern.lastIndex;
    return match;
  }

  let action: { at: number; fields: Map<string, string> } | undefined;
  while (at < text.length) {
    const start = at;
    if (take(/\s+|#.*/y)) continue;
    if (action && take(/\}/y)) {
      action = undefined;
      continue;
    }
    const [, name] = (!action && take(/action\s+(\w+)\s*\{/y)) || [];
    if (name !== undefined) {
      action = { at: start, fields: new Map() };
      blocks.actions.set(name.toLowerCase(), action.fields);
      continue;
    }

    const [, key, quotes] = take(action ? /(\w+)\s*::\s*("""|")/y : /(grammar)\s*::\s*(""")/y) ?? [];
    if (key === undefined || quotes === undefined) {
      const expected = action ? 'key :: "text"; or }' : 'grammar :: """…"""; or action Name {…}';
      throw source.error(at, `Expected ${expected}, but found ${quote(text.slice(at))}.`);
    }
    const [from, to] = [at, text.indexOf(quotes, at)];
    if (to < 0) throw source.error(from - quotes.length, "This quote is never closed, so the text may be cut off.");
    at = to + quotes.length;
    if (!take(/\s*;/y)) throw source.error(at, 'Expected ";" after the closing quote.');
    if (key === "grammar") for (const rule of readRules(source, from, to)) blocks.rules.set(...rule);
    else action?.fields.set(key, text.slice(from, to));
  }
  if (action) throw source.error(action.at, "This action is never closed, so the text may be cut off.");
  return blocks;
}

function readRules(source: Source, from: number, to: number) {
  // Comment lines become spaces, which keeps every offset.
  const json = source.text.slice(from, to).replace(/^[ \t]*#.*/gm, (line) => " ".repeat(line.length));
  const refuse = (problem: string) => source.error(from, `These rules are malformed: ${problem.slice(0, 200)}.`);
  return Object.entries(parseOrRefuse(rulesSchema, source.json(json, from), refuse));
}

/** A piece of a grammar's text. `place` is for errors that show only in play. */
type Part =
  | { kind: "text"; text: string }
  | { kind: "symbol"; symbol: string; place: string }
  | { kind: "entity"; variable: string; field: "name" | "id" | "indefinite"; place: string }
  | { kind: "list"; item: Part[]; query: Atom[]; place: string };

const PART = /([^#{}[\]]+)|#([^#\n]+)#|\{([^{}]*)\}|\[\{([^|{}]*)\|([^{}]*)\}\]/y;
const OPERAND = /\s*(?:'([^'\\]*)'|(\w+)(?:\.(name|id|indefinite))?(?: or \2\.id)?)\s*(?:\+(?!\s*$)|$)/y;

/** Parses text with `#symbol#`, `{expression}` and `[{item | query}]` in it. */
function parsePhrase(phrase: string, place: string): Part[] {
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
function parseQuery(query: string, place: string): Atom[] {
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

/** Writes out a grammar's phrases for the world as it is now. */
export class Narrator {
  constructor(
    private readonly world: World,
    private readonly rules: Grammar["rules"],
    private readonly names: string[],
  ) {}

  say(parts: Part[], bindings: Bindings, depth = 0): string {
    let text = "";
    for (const part of parts) {
      const piece = this.piece(part, bindings, depth);
      this.world.spend(1 + piece.length);
      text += piece;
    }
    return text;
  }

  private piece(part: Part, bindings: Bindings, depth: number): string {
    if (part.kind === "text") return part.text;
    const expand = (symbol: string) => this.expand(symbol, part.place, bindings, depth + 1);
    if (part.kind === "symbol") return expand(part.symbol);
    if (part.kind === "list") {
      const items = this.world.query(part.query, bindings).map((solution) => this.say(part.item, solution, depth + 1));
      if (items.length === 0) return expand(LIST.empty);
      const before = (i: number) => (i === 0 ? "" : expand(i === items.length - 1 ? LIST.last : LIST.separator));
      return items.map((item, i) => before(i) + item).join("");
    }
    const entity = bindings.get(part.variable);
    if (entity === undefined) throw badGame(part.place, `Nothing binds the variable ${quote(part.variable)}.`);
    if (part.field === "indefinite") return "a";
    return (part.field === "id" ? this.world.entities[entity]?.id : this.names[entity]) as string;
  }

  /** The first alternative whose condition has a solution wins, and does not see that solution's bindings. */
  private expand(symbol: string, place: string, bindings: Bindings, depth: number): string {
    if (depth > MAX_DEPTH) throw badGame(place, `Rules nest deeper than ${MAX_DEPTH} levels at ${quote(symbol)}.`);
    const applies = this.rules
      .get(symbol)
      ?.find(({ condition }) => condition.length === 0 || this.world.query(condition, bindings, 1).length > 0);
    if (!applies) throw badGame(place, `No alternative of the rule ${quote(symbol)} applies.`);
    return this.say(applies.rhs, bindings, depth);
  }
}
