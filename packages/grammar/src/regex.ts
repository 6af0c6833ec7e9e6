// Regular expressions as grammars, for a whole reply or for the inside of a JSON string.
import { failureOf } from "@agl/types";
import { type AST, RegExpParser } from "@eslint-community/regexpp";
import { anyOf, literal, noneOf, oneOf, type Rules, unenforceable } from "./ebnf.js";

const ASCII = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));
/** A class's characters past ASCII are spelled out one by one, up to this many. */
const MAX_SPELLED = 512;
/** A class this wide takes as long to compile as one of all characters. */
const OPEN_CLASS = 20;

type Class = AST.CharacterClass | AST.CharacterSet;

/** Any one character of a JSON string. */
export const STRING_CHARACTER = String.raw`([^"\\\u0000-\u001f] | "\\" ["\\/bfnrt])`;

/**
 * A whole text that matches. A string value is either `inJson`, or raw text `before` a character that ends it. There,
 * as JSON Schema has it, a match anywhere counts unless the pattern has anchors.
 */
export function matching(rules: Rules, source: string, { inJson = false, before = "" } = {}): string {
  const refuse = (what: string) => unenforceable(`the \`pattern\` /${source}/, which has ${what}`, "Write it without.");
  const spell = (char: string) => literal(inJson ? JSON.stringify(char).slice(1, -1) : char);
  const character = inJson ? STRING_CHARACTER : before && noneOf(before);
  const anything = character && rules.repeat(character, 0, Infinity, true);

  /** `first` and `last` say whether the alternatives stand at the pattern's edges, the only places for an anchor. */
  function alternatives(all: AST.Alternative[], first: boolean, last: boolean): string {
    const sequences = all.map(({ elements }) => {
      const isAnchor = (node: AST.Element | undefined, kind: string) =>
        node?.type === "Assertion" && node.kind === kind;
      const starts = first && isAnchor(elements[0], "start");
      const ends = last && isAnchor(elements.at(-1), "end");
      const parts = elements.slice(Number(starts), elements.length - Number(ends)).map(element);
      return [first && !starts && anything, ...parts, last && !ends && anything].filter(Boolean).join(" ") || '""';
    });
    return `(${oneOf(sequences)})`;
  }

  function element(node: AST.Element): string {
    switch (node.type) {
      case "Character":
        return spell(String.fromCodePoint(node.value));
      case "CharacterClass":
      case "CharacterSet":
        return classOf(node).expression;
      case "Group":
      case "CapturingGroup":
        if (node.type === "Group" && node.modifiers) throw refuse(`the flags of ${node.raw}`);
        return alternatives(node.alternatives, false, false);
      case "Quantifier": {
        const { type } = node.element;
        const isOpen = (type === "CharacterClass" || type === "CharacterSet") && classOf(node.element).isOpen;
        return rules.repeat(element(node.element), node.min, node.max, isOpen);
      }
      default:
        throw refuse(`the ${node.type === "Assertion" ? "assertion" : "back-reference"} ${node.raw}`);
    }
  }

  function classOf(node: Class): { expression: string; isOpen: boolean } {
    const members = new RegExp(node.raw, unicode ? "u" : "");
    const test = (char: string) => members.test(char);
    // In JSON these need an escape.
    const isPlain = (char: string) =>
      char !== "\0" && char !== before && (!inJson || (char >= " " && char !== '"' && char !== "\\"));
    const inside = ASCII.filter((char) => test(char) && isPlain(char));
    const others = pastAscii(node);
    const spelled = [...(inJson ? '"\\\n\r\t' : "")].filter(test).concat(others === "all" ? [] : others);
    const plain =
      others === "all" ? noneOf(ASCII.filter((char) => !inside.includes(char))) : inside[0] && anyOf(inside);
    const choices = [...(plain ? [plain] : []), ...spelled.map(spell)];
    if (choices.length === 0) throw refuse(`the empty class ${node.raw}`);
    return { expression: oneOf(choices), isOpen: inside.length > OPEN_CLASS };
  }

  /** A class's members past ASCII. Where that is all but a few, as for \S, it gives none, so that a match stays one. */
  function pastAscii(node: Class | AST.CharacterClassElement): string[] | "all" {
    if (node.type === "Character") return node.value < 128 ? [] : [String.fromCodePoint(node.value)];
    if (node.type === "CharacterClassRange") {
      const from = Math.max(128, node.min.value);
      if (node.max.value - from >= MAX_SPELLED) throw refuse(`over ${MAX_SPELLED} characters in the range ${node.raw}`);
      return Array.from({ length: node.max.value - from + 1 }, (_, i) => String.fromCodePoint(from + i));
    }
    if (node.type === "CharacterSet") {
      if (node.kind === "property") throw refuse(`the Unicode property ${node.raw}`);
      if (node.kind === "space") return node.negate ? [] : ["\u00a0"];
      return node.kind === "any" || node.negate ? "all" : [];
    }
    if (node.type !== "CharacterClass") throw refuse(node.raw);
    const members = node.elements.map(pastAscii);
    if (node.negate) return members.every((some) => some.length === 0) && !node.raw.includes("\\S") ? "all" : [];
    return members.includes("all") ? "all" : members.flat();
  }

  // Unicode mode refuses needless escapes such as \-, which patterns written for other languages often have.
  const unicode = /\\[pP]\{|\\u\{|[^\0-\uffff]/u.test(source);
  let pattern: AST.Pattern;
  try {
    pattern = new RegExpParser().parsePattern(source, 0, source.length, { unicode });
  } catch (error) {
    throw unenforceable(`the \`pattern\` /${source}/`, `${failureOf(error).message}.`);
  }
  return rules.rule(alternatives(pattern.alternatives, true, true));
}
