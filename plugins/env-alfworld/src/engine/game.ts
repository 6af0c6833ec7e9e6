import { shuffled } from "@agl/utils";
import type { GameFile } from "../game-file.js";
import type { Entity } from "./facts.js";
import { type Grammar, Narrator, parseGrammar } from "./grammar.js";
import { parsePddl, type Task } from "./pddl.js";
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

/**
 * Each entity's name in play: `mug_bar__minus_00_dot_59…` becomes "mug 2". Only entities in an initial fact are numbered,
 * and the first identifier of a kind gets the highest number, unless `random` deals the numbers out.
 */
function nameEntities({ entities, init }: Task, random?: () => number): string[] {
  const present = new Set(init.flatMap(({ args }) => args));
  const kinds = new Map<string, Entity[]>();
  for (const [entity, { id }] of entities.entries()) {
    const end = id.indexOf("_bar_");
    if (end < 0 || !present.has(entity)) continue;
    const kind = id.slice(0, end) + (id.includes("basin") ? "basin" : "");
    if (!kinds.get(kind)?.push(entity)) kinds.set(kind, [entity]);
  }
  const names = entities.map(({ id }) => id);
  for (const [kind, members] of kinds) {
    const ordered = random ? shuffled(members, random) : members.toReversed();
    for (const [index, entity] of ordered.entries()) names[entity] = `${kind} ${index + 1}`;
  }
  return names;
}
