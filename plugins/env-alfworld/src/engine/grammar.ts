import { parseOrRefuse } from "@agl/utils";
import { z } from "zod";
import type { Atom } from "./pddl.js";
import { type Part, parsePhrase, parseQuery } from "./phrase.js";
import { badGame, quote, type Source } from "./source.js";

export interface Grammar {
  intro: Part[];
  /** By the action's name in lower case. */
  actions: Map<string, { template: Part[]; feedback: Part[] }>;
  rules: Map<string, { condition: Atom[]; rhs: Part[] }[]>;
}

/** The symbols that join a list. */
export const LIST = { empty: "list_empty", separator: "list_separator", last: "list_last_separator" };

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
