import type { GameFile } from "../game-file.js";
import { type Grammar, parseGrammar } from "./grammar.js";
import { nameEntities } from "./names.js";
import { Narrator } from "./narrator.js";
import { parsePddl } from "./pddl.js";
import { Source } from "./source.js";
import { type Move, World } from "./world.js";

/** One play of a game file. */
export class Game {
  /** The introduction, then the reply to the latest command. */
  text: string;
  won = false;
  private moves = new Map<string, Move>();
  private readonly world: World;
  private readonly grammar: Grammar;
  private readonly narrator: Narrator;

  /** With `random`, things of one kind swap numbers. */
  constructor(path: string, file: GameFile, random?: () => number) {
    const source = (key: "pddl_domain" | "pddl_problem" | "grammar") => new Source(`${path}, ${key}`, file[key]);
    const task = parsePddl(source("pddl_domain"), source("pddl_problem"));
    const actions = task.actions.map(({ name }) => name);
    this.grammar = parseGrammar(source("grammar"), actions);
    this.world = new World(path, task);
    this.narrator = new Narrator(this.world, this.grammar.rules, nameEntities(task, random));
    this.text = this.narrator.say(this.grammar.intro, new Map());
    this.survey();
  }

  get commands(): string[] {
    return [...this.moves.keys()].sort();
  }

  play(command: string): void {
    const move = this.moves.get(command.trim());
    if (!move) {
      this.text = "Nothing happens.";
      return;
    }
    this.world.apply(move);
    this.text = this.word(move, "feedback");
    this.survey();
  }

  private survey(): void {
    this.won = this.world.won;
    this.moves = new Map();
    for (const move of this.world.moves()) {
      const command = this.word(move, "template");
      if (!this.moves.has(command)) this.moves.set(command, move);
    }
  }

  private word({ action, bindings }: Move, as: "template" | "feedback"): string {
    return this.narrator.say(this.grammar.actions.get(action)?.[as] ?? [], bindings);
  }
}
