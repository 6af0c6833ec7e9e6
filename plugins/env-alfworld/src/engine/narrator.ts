import { type Grammar, LIST } from "./grammar.js";
import type { Part } from "./phrase.js";
import { badGame, MAX_DEPTH, quote } from "./source.js";
import type { Bindings, World } from "./world.js";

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
