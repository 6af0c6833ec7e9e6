// Writes grammars in the EBNF that xgrammar and vLLM read. An expression is a string that can stand in a sequence.
import { AglError } from "@agl/types";

/**
 * Compiling a place where most characters may stand takes a pass over the vocabulary, about 20 ms for 49,000 tokens.
 * A counted repeat is one such place for each count, up to `UNROLLED`.
 */
const MAX_OPEN_PLACES = 800;
const UNROLLED = 200;
/** No reply is this long, so a larger count is no bound. */
const MAX_COUNT = 2 ** 24;

const escaped = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;

export const literal = (text: string) => `"${text.replace(/["\\\p{Cc}]/gu, escaped)}"`;
export const oneOf = (choices: string[]) =>
  choices.length === 1 ? (choices[0] as string) : `(${choices.join(" | ")})`;
export const optional = (expression: string) => `(${expression})?`;

/** One of these ASCII characters. */
export const anyOf = (chars: Iterable<string>) => `[${[...chars].map(escaped).join("")}]`;
/** Any character but these ASCII ones. xgrammar matches the rest of Unicode only through such a class, or a literal. */
export const noneOf = (chars: Iterable<string>) => `[^${[...chars].map(escaped).join("")}]`;
/** A class must name something, so this one leaves out NUL. */
export const ANY_TEXT = `${noneOf("\0")}*`;

export function unenforceable(what: string, remedy: string): AglError {
  return new AglError("AGL_UNSUPPORTED", `The reply cannot be held to ${what}. ${remedy}`);
}

/** The rules of one grammar. Equal rules are written once, and so compiled once. */
export class Rules {
  readonly #names = new Map<string, string>();
  readonly #lines: string[] = [];
  #openPlaces = 0;

  /** The rule that `key` stands for. `write` is given its name, so that it can refer to itself. */
  named(key: string, write: (self: string) => string): string {
    const known = this.#names.get(key);
    if (known) return known;
    const name = `r${this.#names.size}`;
    this.#names.set(key, name);
    this.#lines.push(`${name} ::= ${write(name)}`);
    return name;
  }

  get size(): number {
    return this.#names.size;
  }

  rule = (body: string) => this.named(body, () => body);

  /** `isOpen` says that the expression matches most characters. */
  repeat(expression: string, min: number, max: number, isOpen = false): string {
    // xgrammar reads {0,0} as {0,1}.
    if (max === 0) return '""';
    const bounded = max < MAX_COUNT;
    const body = `(${expression})${min === 0 && !bounded ? "*" : `{${min},${bounded ? max : ""}}`}`;
    const places = isOpen && !this.#names.has(body) ? Math.min(bounded ? max : min + 1, UNROLLED) : 0;
    if (this.#openPlaces + places > MAX_OPEN_PLACES) {
      const what = `so many different lengths (\`minLength\`, \`maxLength\`, or counts in a \`pattern\`)`;
      const limit = `Each counts for at most ${UNROLLED}, and together they may come to ${MAX_OPEN_PLACES}`;
      throw unenforceable(what, `${limit}: use the same length for several strings, or leave some out.`);
    }
    this.#openPlaces += places;
    return this.rule(body);
  }

  /**
   * Any text up to the first `mark`, then the mark, then `rest`. With `mayEnd`, the text may instead end with no mark.
   * There is a rule for each number of the mark's characters that the text now ends in, as in Knuth-Morris-Pratt.
   */
  until(mark: string, rest: string, mayEnd = false): string {
    const chars = [...mark];
    const state = (matched: number): string => {
      if (matched === chars.length) return rest;
      return this.named(`until ${matched} ${mayEnd} ${literal(mark)} ${rest}`, () => {
        const moves = [...new Set(chars.slice(0, matched + 1))].flatMap((char) => {
          const text = [...chars.slice(0, matched), char];
          const overlap = text.findIndex((_, from) => mark.startsWith(text.slice(from).join("")));
          return overlap < 0 ? [] : { char, next: text.length - overlap };
        });
        const others = `${noneOf(["\0", ...moves.map(({ char }) => char).filter((char) => char < "\x80")])} ${state(0)}`;
        const steps = moves.map(({ char, next }) => `${literal(char)} ${state(next)}`);
        return oneOf([...(mayEnd ? ['""'] : []), ...steps, others]);
      });
    };
    return state(0);
  }

  /** Any text that does not start with `mark`. */
  notStartingWith(mark: string): string {
    const diverging = (rest: string[], char: string) => {
      const other = `${noneOf(["\0", ...(char < "\x80" ? char : "")])} ${this.rule(ANY_TEXT)}`;
      return [oneOf(['""', other, ...rest.map((tail) => `${literal(char)} ${tail}`)])];
    };
    return [...mark].reduceRight(diverging, [])[0] as string;
  }

  /** Takes in a user's grammar under other names, and gives its root. */
  include(grammar: string): string {
    const words = /"(?:\\.|[^"\\])*"|\[(?:\\.|[^\]\\])*\]|#.*|(?<![\w-])(root|r\d+)(?![\w-])/g;
    // It goes first, so that an error in it has the line number that its author sees.
    this.#lines.unshift(grammar.replace(words, (text, name) => (name ? `your-${name}` : text)));
    return "your-root";
  }

  write = (root: string) => [...this.#lines, `root ::= ${root}`].join("\n");
}
