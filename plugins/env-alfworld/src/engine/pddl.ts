import { type Entity, type Fact, UNBOUND } from "./facts.js";
import { type Sexp, SexpReader } from "./sexp.js";
import { quote, type Source } from "./source.js";

/** The search for solutions writes `value`, and puts it back. A constant is a term that is always bound. */
export interface Term {
  name: string;
  type: string;
  value: Entity;
}

export interface Atom {
  kind: "atom";
  predicate: string;
  terms: Term[];
}

export type Condition =
  | Atom
  | { kind: "and" | "or"; parts: Condition[] }
  | { kind: "exists"; variables: Term[]; body: Condition }
  | { kind: "not"; free: Term[]; body: Condition }
  | { kind: "equal"; terms: [Term, Term] };

export interface Effect {
  atom: Atom;
  truth: boolean;
  when?: Condition;
}

export interface Action {
  name: string;
  parameters: Term[];
  precondition: Condition;
  effects: Effect[];
}

export interface Task {
  /** Sorted by code unit. An `Entity` indexes this. */
  entities: { id: string; type: string }[];
  init: Fact[];
  goal: Condition;
  actions: Action[];
}

/** Of one action or goal; real ones have about 30. The search recurses once for each. */
const MAX_PARTS = 500;
/** A constant that the problem does not declare, as the domain's `SinkType` need not be. It is in no fact. */
const ABSENT: Entity = -2;
const UNSUPPORTED = new Set(["forall", "imply", "when", "not", "or", "exists", "="]);
/** Atoms bind variables cheaply, and a negation can only test them. */
const SEARCH_ORDER = { atom: 0, and: 1, exists: 1, or: 2, equal: 3, not: 3 };

/** Reads the part of PDDL that ALFWorld uses. */
export function parsePddl(domainSource: Source, problemSource: Source): Task {
  const [domain, problem] = [new SexpReader(domainSource), new SexpReader(problemSource)];
  const declared = new Map(problem.typed(problem.list(problem.section(":objects")).slice(1)));
  const entities = [...declared.keys()].sort().map((id) => ({ id, type: declared.get(id) as string }));
  const byId = new Map(entities.map(({ id }, entity) => [id, entity]));

  const init = problem
    .list(problem.section(":init"))
    .slice(1)
    .flatMap((node) => readFact(problem, node, byId));
  const goal = new Compiler(problem, byId).condition(problem.operands(problem.section(":goal"), 1)[0], new Map());
  const actions = domain.sections.flatMap((section) => {
    const [head, ...rest] = domain.form(section);
    const hasSubtypes = head === ":types" && domain.typed(rest).some(([, parent]) => parent !== "object");
    if (hasSubtypes || head === ":derived" || head === ":constants") {
      throw domain.error(section, `${hasSubtypes ? "A hierarchy of types" : head} is not part of ALFWorld's PDDL.`);
    }
    return head === ":action" ? new Compiler(domain, byId).action(section) : [];
  });
  return { entities, init, goal, actions };
}

function readFact(problem: SexpReader, node: Sexp, byId: Map<string, Entity>): Fact[] {
  const [predicate, ...names] = problem.form(node);
  if (predicate === "=") return []; // A cost or a distance, which play ignores.
  const args = names.map((name) => {
    const entity = byId.get(problem.word(name));
    if (entity === undefined) throw problem.error(name, `${quote(problem.word(name))} is not in (:objects …).`);
    return entity;
  });
  return [{ predicate, args }];
}

type Scope = ReadonlyMap<string, Term>;

/** Turns one action or goal into conditions and effects. */
class Compiler {
  private parts = 0;
  /** Every use of a variable so far, from which a negation learns its free ones. */
  private readonly used: Term[] = [];

  constructor(
    private readonly reader: SexpReader,
    private readonly byId: Map<string, Entity>,
  ) {}

  action(node: Sexp): Action {
    const { reader } = this;
    const [, name, ...rest] = reader.form(node);
    const keys = [":parameters", ":precondition", ":effect"];
    const [declared, precondition, effect] = keys.map((key, i) => rest[2 * i]?.value === key && rest[2 * i + 1]);
    if (!name || !declared || !precondition || !effect || rest.length > 2 * keys.length) {
      throw reader.error(node, `An action has a name, then ${keys.join(", ")}.`);
    }
    const [parameters, scope] = this.declare(declared, new Map());
    return {
      name: reader.word(name),
      parameters,
      precondition: this.condition(precondition, scope),
      effects: this.effects(effect, scope),
    };
  }

  condition(node: Sexp, scope: Scope): Condition {
    const { reader } = this;
    const [head, ...rest] = reader.form(this.counted(node));
    if (head === "and" || head === "or") {
      const parts = rest.map((part) => this.condition(part, scope));
      return { kind: head, parts: parts.sort((a, b) => SEARCH_ORDER[a.kind] - SEARCH_ORDER[b.kind]) };
    }
    if (head === "exists") {
      const [declared, body] = reader.operands(node, 2);
      const [variables, inner] = this.declare(declared, scope);
      return { kind: "exists", variables, body: this.condition(body, inner) };
    }
    if (head === "not") {
      const before = this.used.length;
      const body = this.condition(reader.operands(node, 1)[0], scope);
      return { kind: "not", body, free: this.used.slice(before).filter((term) => scope.get(term.name) === term) };
    }
    if (head !== "=") return this.atom(node, scope);
    const [left, right] = reader.operands(node, 2);
    return { kind: "equal", terms: [this.term(left, scope), this.term(right, scope)] };
  }

  private effects(node: Sexp, scope: Scope, when?: Condition): Effect[] {
    const { reader } = this;
    const [head, ...rest] = reader.form(this.counted(node));
    if (head === "increase") return [];
    if (head === "and") return rest.flatMap((part) => this.effects(part, scope, when));
    if (head === "when" && !when) {
      const [test, body] = reader.operands(node, 2);
      return this.effects(body, scope, this.condition(test, scope));
    }
    const atom = this.atom(head === "not" ? reader.operands(node, 1)[0] : node, scope);
    return [{ atom, truth: head !== "not", when }];
  }

  private atom(node: Sexp, scope: Scope): Atom {
    const [predicate, ...args] = this.reader.form(node);
    if (UNSUPPORTED.has(predicate)) throw this.reader.error(node, `ALFWorld's PDDL has no ${quote(predicate)} here.`);
    return { kind: "atom", predicate, terms: args.map((arg) => this.term(arg, scope)) };
  }

  private term(node: Sexp, scope: Scope): Term {
    const word = this.reader.word(this.counted(node));
    if (word[0] !== "?") return { name: word, type: "object", value: this.byId.get(word) ?? ABSENT };
    const variable = scope.get(word.slice(1));
    if (!variable) throw this.reader.error(node, `The variable ${quote(word)} is not declared.`);
    this.used.push(variable);
    return variable;
  }

  /** Types are not checked: the official domain has "location," with a comma, and play depends on its being empty. */
  private declare(node: Sexp, outer: Scope): [Term[], Scope] {
    const pairs = this.reader.typed(this.reader.list(node).map((item) => this.counted(item)));
    const variables = pairs.map(([word, type]) => {
      if (word[0] !== "?") throw this.reader.error(node, `${quote(word)} is not a variable, which starts with "?".`);
      return { name: word.slice(1), type, value: UNBOUND };
    });
    return [variables, new Map([...outer, ...variables.map((term) => [term.name, term] as const)])];
  }

  private counted(node: Sexp): Sexp {
    if (++this.parts > MAX_PARTS) throw this.reader.error(node, `An action or goal may have ${MAX_PARTS} parts.`);
    return node;
  }
}
