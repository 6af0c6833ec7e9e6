import { MAX_DEPTH, quote, type Source } from "./source.js";

/** A lower-cased word or a bracketed list, with its offset in the source. */
export interface Sexp {
  at: number;
  value: string | Sexp[];
}

/** Reads a PDDL text's one `(define …)`, and takes its nodes apart with errors that give their place. */
export class SexpReader {
  readonly sections: Sexp[];

  constructor(private readonly source: Source) {
    const [root, extra] = this.read();
    if (!root) throw source.error(0, "It is empty, where (define …) was expected.");
    if (extra) throw this.error(extra, "There is text after the end of (define …). Check the brackets before it.");
    const [head, ...sections] = this.form(root);
    if (head !== "define") throw this.error(root, `Expected (define …), but found ${quote(head)}.`);
    this.sections = sections;
  }

  error(node: Sexp, problem: string) {
    return this.source.error(node.at, problem);
  }

  word(node: Sexp): string {
    if (typeof node.value === "string") return node.value;
    throw this.error(node, "Expected a name, but found a list.");
  }

  list(node: Sexp): Sexp[] {
    if (typeof node.value !== "string") return node.value;
    throw this.error(node, `Expected a list, but found ${quote(node.value)}.`);
  }

  /** A list's first word, then the rest. The empty list reads as `(and)`. */
  form(node: Sexp): [string, ...Sexp[]] {
    const [head, ...rest] = this.list(node);
    return [head ? this.word(head) : "and", ...rest];
  }

  /** What follows the first word, which must be exactly one or two nodes. */
  operands(node: Sexp, count: 1): [Sexp];
  operands(node: Sexp, count: 2): [Sexp, Sexp];
  operands(node: Sexp, count: number): Sexp[] {
    const [head, ...rest] = this.form(node);
    if (rest.length === count) return rest;
    throw this.error(node, `${quote(head)} takes ${count}, but has ${rest.length} operands.`);
  }

  section(name: string): Sexp {
    const [found, second] = this.sections.filter((section) => this.form(section)[0] === name);
    if (second) throw this.error(second, `This is a second (${name} …).`);
    if (found) return found;
    throw this.source.error(0, `It has no (${name} …).`);
  }

  /** `a b - t c` gives a and b the type t, and c the root type. */
  typed(nodes: Sexp[]): [name: string, type: string][] {
    const pairs: [string, string][] = [];
    let untyped = 0;
    for (let i = 0; i < nodes.length; i++) {
      const node = nodes[i] as Sexp;
      if (node.value !== "-") {
        pairs.push([this.word(node), "object"]);
        continue;
      }
      const type = nodes[++i];
      if (!type) throw this.error(node, 'A type must follow "-".');
      for (const pair of pairs.slice(untyped)) pair[1] = this.word(type);
      untyped = pairs.length;
    }
    return pairs;
  }

  private read(): Sexp[] {
    const { source } = this;
    const open: { at: number; outer: Sexp[] }[] = [];
    let items: Sexp[] = [];
    for (const { 0: token, index: at } of source.text.matchAll(/;[^\n\r]*|[()]|[^\s();]+/g)) {
      if (token === "(") {
        if (open.push({ at, outer: items }) > MAX_DEPTH)
          throw source.error(at, `Lists nest deeper than ${MAX_DEPTH} levels.`);
        items = [];
      } else if (token === ")") {
        const list = open.pop();
        if (!list) throw source.error(at, 'This ")" closes nothing.');
        list.outer.push({ at: list.at, value: items });
        items = list.outer;
      } else if (token[0] !== ";") {
        items.push({ at, value: token.toLowerCase() });
      }
    }
    const unclosed = open.at(-1);
    if (unclosed) throw source.error(unclosed.at, 'This "(" is never closed, so the text may be cut off.');
    return items;
  }
}
