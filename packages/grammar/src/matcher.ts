// Follows a reply through its grammar with xgrammar, and says which tokens may come next.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { compileFunction } from "node:vm";
import { AglError, type TokenSet, type Tokens } from "@agl/types";
import type * as XGrammar from "@mlc-ai/web-xgrammar";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { allows, packBits, tokenSet, tokensIn } from "./token-sets.js";

const CACHED_GRAMMARS = 256;
const CACHED_SETS = 4096;

export interface Vocabulary {
  /** The bytes of each token, by its id. A special token has its spelling, as in vLLM. */
  tokenBytes(): Uint8Array[];
  /** These may come only where the grammar is complete, and nothing follows them. */
  endTokens: Tokens;
  /** With this, text that the grammar forces may be spelled only as the tokenizer spells it. */
  encode?(text: string): Tokens;
}

/** One reply's place in its grammar. */
export interface Matcher {
  allowed(): Promise<TokenSet>;
  /** False if the token is not allowed. */
  accept(token: number): boolean;
  /** What was allowed at each of these tokens, as it accepts them. Null from the first one that was not. */
  follow(tokens: Tokens): Promise<(TokenSet | null)[]>;
  /** Its memory is WebAssembly's, which no collector frees. */
  close(): void;
}

/** A function that starts a reply in an EBNF grammar. Nothing is loaded before its first call. */
export function createMatchers(
  vocabulary: () => Vocabulary | Promise<Vocabulary>,
): (grammar: string) => Promise<Matcher> {
  // In turn, so that requests which arrive together compile their grammar once.
  const inTurn = pLimit(1);
  let library: Awaited<ReturnType<typeof openLibrary>> | undefined;

  return (grammar) =>
    inTurn(async () => {
      library ??= await openLibrary(await vocabulary());
      const { spelledAsUsual } = library;
      const matcher = await library.start(grammar).catch((error) => {
        // A grammar that it cannot read aborts the WebAssembly instance. Replies that are under way keep the old one.
        library = undefined;
        throw error;
      });
      async function allowed() {
        const words = await matcher.getNextTokenBitmask();
        if (words.some(Boolean)) return spelledAsUsual(packBits(new Uint8Array(words.buffer)), matcher);
        const problem = "No token of this model continues the reply within its grammar.";
        throw new AglError("AGL_INVALID_INPUT", `${problem} Check that every rule can end.`);
      }
      return {
        allowed,
        accept: (token) => matcher.acceptToken(token),
        async follow(tokens) {
          const sets: TokenSet[] = [];
          for (const token of tokens) {
            const set = matcher.isTerminated() ? null : await allowed();
            if (!set || !allows(set, token) || !matcher.acceptToken(token)) break;
            sets.push(set);
          }
          return tokens.map((_, index) => sets[index] ?? null);
        },
        close: () => matcher.dispose(),
      };
    });
}

async function openLibrary({ tokenBytes, endTokens, encode }: Vocabulary) {
  const complaints: string[] = [];
  const { TokenizerInfo, GrammarCompiler, GrammarMatcher } = loadXGrammar((line) => complaints.push(line));
  const bytes = tokenBytes();
  // It takes bytes where its types say strings, and a token with none is never allowed.
  const spellings = bytes as unknown as string[];
  const info = await TokenizerInfo.createTokenizerInfo(spellings, "raw", false, spellings.length, [...endTokens]);
  const compiler = await GrammarCompiler.createGrammarCompiler(info, false);
  const compiled = new LRUCache<string, XGrammar.CompiledGrammar>({
    max: CACHED_GRAMMARS,
    dispose: (grammar) => grammar.dispose(),
  });

  async function compile(grammar: string): Promise<XGrammar.CompiledGrammar> {
    complaints.length = 0;
    try {
      return await compiler.compileGrammar(grammar);
    } catch (cause) {
      // Its line begins with a place in its own source.
      const said = complaints[0]?.replace(/^.*?\.cc:\d+: /, "").replaceAll("your-", "");
      const remedy = 'Write it in EBNF with a rule named root, such as: root ::= "yes" | "no"';
      throw new AglError("AGL_INVALID_INPUT", `The \`grammar\` cannot be read (${said}). ${remedy}`, { cause });
    }
  }

  const narrowed = new LRUCache<string, TokenSet>({ max: CACHED_SETS });
  function narrow(set: TokenSet, forced: string): TokenSet {
    const [first = -1, ...others] = encode?.(forced) ?? [];
    if (!allows(set, first)) return set;
    // The last token of the text may be a longer one, which runs on into what follows.
    const fitting = (token: number) =>
      token < bytes.length && (bytes[token] as Uint8Array).length >= (bytes[first] as Uint8Array).length;
    return tokenSet(others.length > 0 ? [first] : tokensIn(set).filter(fitting), bytes.length);
  }

  return {
    spelledAsUsual(set: TokenSet, matcher: XGrammar.GrammarMatcher): TokenSet {
      const forced = encode && matcher.findJumpForwardString();
      if (!forced) return set;
      const key = `${set} ${forced}`;
      const own = narrowed.get(key) ?? narrow(set, forced);
      narrowed.set(key, own);
      return own;
    },

    async start(grammar: string): Promise<XGrammar.GrammarMatcher> {
      const own = compiled.get(grammar) ?? (await compile(grammar));
      compiled.set(grammar, own);
      return GrammarMatcher.createGrammarMatcher(own);
    },
  };
}

/** A new instance of the library, with a console of its own. Its file is CommonJS in a package that says otherwise. */
function loadXGrammar(complain: (line: string) => void): typeof XGrammar {
  const require = createRequire(import.meta.url);
  const file = require.resolve("@mlc-ai/web-xgrammar");
  const source = readFileSync(file, "utf8").replace("await import('module')", 'require("node:module")');
  const scope = { exports: {}, module: {}, require, __filename: file, console: { log: complain, error: complain } };
  compileFunction(source, Object.keys(scope), { filename: file })(...Object.values(scope));
  return scope.exports as typeof XGrammar;
}
