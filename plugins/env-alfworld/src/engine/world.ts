import { type Entity, type Fact, Facts, sameFact, UNBOUND } from "./facts.js";
import type { Action, Atom, Condition, Task, Term } from "./pddl.js";
import { badGame } from "./source.js";

/** Facts tried and characters written in one step. Real games need a few thousand. */
const MAX_WORK = 2_000_000;

/** The entities that variables stand for, by name. */
export type Bindings = ReadonlyMap<string, Entity>;

/** An action that can be taken now. */
export interface Move {
  action: string;
  bindings: Bindings;
  deletes: Fact[];
  adds: Fact[];
}

/** Called for each solution, with the variables bound. Returning true ends the search. */
type Found = () => boolean;

/** A game's state, and the search for what can be done in it. No planner is needed: preconditions join with the facts. */
export class World {
  readonly entities: Task["entities"];
  private readonly facts: Facts;
  private readonly goal: Condition;
  private readonly actions: Action[];
  private work = 0;

  constructor(
    private readonly file: string,
    task: Task,
  ) {
    this.entities = task.entities;
    this.facts = new Facts(task.init);
    this.goal = task.goal;
    this.actions = task.actions;
  }

  get won(): boolean {
    return this.holds(this.goal);
  }

  moves(): Move[] {
    const moves: Move[] = [];
    for (const action of this.actions) {
      const collect = () => {
        const move = this.moveOf(action);
        // The reference's planner drops a move that only restores what it deletes, as going to where one is does.
        const restores = move.adds.every((add) => move.deletes.some((fact) => sameFact(add, fact)));
        if (!restores || move.adds.length !== move.deletes.length) moves.push(move);
        return false;
      };
      this.solve(action.precondition, () => this.ground(action.parameters, collect));
    }
    return moves;
  }

  apply({ deletes, adds }: Move): void {
    this.work = 0;
    for (const fact of deletes) this.set(fact, false);
    for (const fact of adds) this.set(fact, true);
  }

  /** The solutions of a grammar's query, in order. Its types are exact, and distinct variables take distinct entities. */
  query(atoms: Atom[], given: Bindings, limit = Number.POSITIVE_INFINITY): Bindings[] {
    const variables = [...new Set(atoms.flatMap(({ terms }) => terms))];
    for (const variable of variables) variable.value = given.get(variable.name) ?? UNBOUND;
    const fresh = variables.filter(({ value }) => value === UNBOUND);
    const taken = new Set(given.values()).size;
    const solutions: Bindings[] = [];
    this.all(atoms, 0, () => {
      this.spend(given.size + fresh.length);
      const solution = new Map([...given, ...fresh.map(({ name, value }) => [name, value] as const)]);
      const distinct = new Set(solution.values()).size === taken + fresh.length;
      const typed = fresh.every(({ type, value }) => this.entities[value]?.type === type);
      return distinct && typed && solutions.push(solution) >= limit;
    });
    return solutions;
  }

  /** A small file can describe an astronomical search or text. This stops it. */
  spend(work: number): void {
    this.work += work;
    if (this.work <= MAX_WORK) return;
    throw badGame(this.file, `One step of its rules takes over ${MAX_WORK.toLocaleString("en")} operations.`);
  }

  /** The grammar's `not_p` is no negation: it is a fact that appears when an effect deletes `p`. */
  private set(fact: Fact, truth: boolean): void {
    this.facts.set(fact, truth);
    this.facts.set({ predicate: `not_${fact.predicate}`, args: fact.args }, !truth);
  }

  private moveOf({ name, parameters, effects }: Action): Move {
    this.spend(10 * (1 + parameters.length + effects.length));
    const bindings = new Map(parameters.map((term) => [term.name, term.value]));
    const move: Move = { action: name, bindings, deletes: [], adds: [] };
    for (const { atom, truth, when } of effects) {
      if (when && !this.holds(when)) continue;
      (truth ? move.adds : move.deletes).push({
        predicate: atom.predicate,
        args: atom.terms.map(({ value }) => value),
      });
    }
    return move;
  }

  private holds(condition: Condition): boolean {
    return this.solve(condition, () => true);
  }

  private solve(condition: Condition, found: Found): boolean {
    this.spend(1);
    switch (condition.kind) {
      case "atom":
        return this.match(condition, found);
      case "and":
        return this.all(condition.parts, 0, found);
      case "or":
        return condition.parts.some((part) => this.solve(part, found));
      case "exists":
        return this.solve(condition.body, () => this.ground(condition.variables, found));
      case "not":
        return this.ground(condition.free, () => !this.holds(condition.body) && found());
      case "equal":
        return this.ground(condition.terms, () => condition.terms[0].value === condition.terms[1].value && found());
    }
  }

  private all(parts: Condition[], from: number, found: Found): boolean {
    const part = parts[from];
    return part ? this.solve(part, () => this.all(parts, from + 1, found)) : found();
  }

  private match({ predicate, terms }: Atom, found: Found): boolean {
    const pattern = terms.map(({ value }) => value);
    for (const row of this.facts.candidates(predicate, pattern)) {
      this.spend(1 + terms.length);
      const fits = row.length === terms.length && terms.every((term, i) => this.bind(term, row[i] as Entity));
      const stop = fits && found();
      for (let i = 0; i < terms.length; i++) (terms[i] as Term).value = pattern[i] as Entity;
      if (stop) return true;
    }
    return false;
  }

  /** Tries every entity for each variable that no atom has bound. */
  private ground(variables: Term[], found: Found): boolean {
    const variable = variables.find(({ value }) => value === UNBOUND);
    if (!variable) return found();
    this.spend(this.entities.length);
    return this.entities.some((_, entity) => {
      const stop = this.bind(variable, entity) && this.ground(variables, found);
      variable.value = UNBOUND;
      return stop;
    });
  }

  private bind(term: Term, entity: Entity): boolean {
    if (term.value !== UNBOUND) return term.value === entity;
    if (term.type !== "object" && term.type !== this.entities[entity]?.type) return false;
    term.value = entity;
    return true;
  }
}
