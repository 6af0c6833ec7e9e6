// @huggingface/jinja parses a template, and this file runs it. The library's own interpreter has JavaScript's
// semantics, which change prompts in silence: it writes `true` for `True` and JSON for a dict, ignores the argument of
// `strip`, and keeps a loop's variables from one turn to the next.
import { parse, tokenize } from "@huggingface/jinja";
import {
  type Callable,
  compare,
  type Dict,
  equals,
  isNumeric,
  isTrue,
  repr,
  str,
  tuple,
  type Value,
} from "../python.js";
import { builtin, contains, FILTERS, FUNCTIONS, item, iterate, method, Namespace, range, TESTS } from "./builtins.js";

// The library does not export the types of its syntax tree.
type Name = { type: "Identifier"; value: string };
type Call = { type: "CallExpression"; callee: Node; args: Node[] };
type Keyword = { type: "KeywordArgumentExpression"; key: Name; value: Node };
type Slice = { type: "SliceExpression"; start?: Node; stop?: Node; step?: Node };
type For = { type: "For"; loopvar: Node; iterable: Node; body: Node[]; defaultBlock: Node[] };
type Macro = { type: "Macro"; name: Name; args: (Name | Keyword)[]; body: Node[] };
type Node =
  | Name
  | Call
  | Keyword
  | Slice
  | For
  | Macro
  | { type: "If"; test: Node; body: Node[]; alternate: Node[] }
  | { type: "Set"; assignee: Node; value: Node | null; body: Node[] }
  | { type: "KeywordSpreadExpression"; argument: Node }
  | { type: "Break" | "Continue" | "Comment" }
  | { type: "StringLiteral"; value: string }
  | { type: "IntegerLiteral" | "FloatLiteral"; value: number }
  | { type: "ArrayLiteral" | "TupleLiteral"; value: Node[] }
  | { type: "ObjectLiteral"; value: Map<Node, Node> }
  | { type: "MemberExpression"; object: Node; property: Node; computed: boolean }
  | { type: "BinaryExpression"; operator: { value: string }; left: Node; right: Node }
  | { type: "UnaryExpression"; operator: { value: string }; argument: Node }
  | { type: "FilterExpression"; operand: Node; filter: Name | Call }
  | { type: "FilterStatement"; body: Node[]; filter: Name | Call }
  | { type: "TestExpression"; operand: Node; negate: boolean; test: Name }
  | { type: "SelectExpression"; lhs: Node; test: Node }
  | { type: "Ternary"; condition: Node; trueExpr: Node; falseExpr: Node };

interface Scope {
  variables: Dict;
  parent?: Scope;
}

const CONSTANTS = { true: true, True: true, false: false, False: false, none: null, None: null };
const GLOBALS: Scope = { variables: new Map(Object.entries({ ...CONSTANTS, ...FUNCTIONS })) };

export interface Template {
  render(variables: Dict): string;
  /** Every name that it mentions. */
  names: Set<string>;
}

export function compile(source: string): Template {
  const tokens: { type: string; value: string }[] = tokenize(source, { lstrip_blocks: true, trim_blocks: true });
  // The parser takes no argument after a test, and `is sameas false` means the same as `is false`.
  const isSameAs = (index: number) =>
    tokens[index]?.value === "sameas" && /^(?:true|false|none)$/.test(tokens[index + 1]?.value ?? "");
  const body = parse(tokens.filter((_, index) => !isSameAs(index))).body as Node[];
  return {
    render: (variables) => capture(body, { variables, parent: GLOBALS }),
    names: new Set(tokens.filter(({ type }) => type === "Identifier").map(({ value }) => value)),
  };
}

const within = (parent: Scope): Scope => ({ variables: new Map(), parent });

function capture(body: Node[], scope: Scope): string {
  const output: string[] = [];
  run(body, within(scope), output);
  return output.join("");
}

/** Returns the statement that left the body early, if one did. */
function run(body: Node[], scope: Scope, output: string[]): "Break" | "Continue" | undefined {
  for (const node of body) {
    if (node.type === "Break" || node.type === "Continue") return node.type;
    if (node.type === "If") {
      const exit = run(isTrue(evaluate(node.test, scope)) ? node.body : node.alternate, scope, output);
      if (exit) return exit;
    } else if (node.type === "Set") {
      assign(node.assignee, node.value ? evaluate(node.value, scope) : capture(node.body, scope), scope);
    } else if (node.type === "For") loop(node, scope, output);
    else if (node.type === "Macro") assign(node.name, macro(node, scope), scope);
    else if (node.type !== "Comment") output.push(str(evaluate(node, scope)));
  }
  return undefined;
}

function assign(target: Node, value: Value, scope: Scope): void {
  if (target.type === "Identifier") scope.variables.set(target.value, value);
  else if (target.type === "TupleLiteral") {
    const items = iterate(value);
    if (items.length !== target.value.length) throw new Error(`cannot unpack ${repr(value)}`);
    for (const [index, part] of target.value.entries()) assign(part, items[index], scope);
  } else {
    const owner = target.type === "MemberExpression" && evaluate(target.object, scope);
    if (!(owner instanceof Namespace)) throw new Error("only a namespace's members can be set");
    owner.set((target as { property: Name }).property.value, value);
  }
}

function loop({ loopvar, iterable, body, defaultBlock }: For, scope: Scope, output: string[]): void {
  function turnOf(value: Value): Scope {
    const turn = within(scope);
    assign(loopvar, value, turn);
    return turn;
  }
  const items =
    iterable.type === "SelectExpression"
      ? iterate(evaluate(iterable.lhs, scope)).filter((value) => isTrue(evaluate(iterable.test, turnOf(value))))
      : iterate(evaluate(iterable, scope));
  const state = new Namespace().set("length", BigInt(items.length));
  for (const [index, value] of items.entries()) {
    const left = items.length - index;
    state.set("index0", BigInt(index)).set("index", BigInt(index + 1));
    state.set("revindex0", BigInt(left - 1)).set("revindex", BigInt(left));
    state.set("first", index === 0).set("last", left === 1);
    state.set("previtem", items[index - 1]).set("nextitem", items[index + 1]);
    const turn = turnOf(value);
    turn.variables.set("loop", state);
    if (run(body, turn, output) === "Break") break;
  }
  if (items.length === 0) run(defaultBlock, within(scope), output);
}

function macro({ args: parameters, body }: Macro, scope: Scope): Callable {
  return (args, keywords) => {
    const own = within(scope);
    for (const [index, parameter] of parameters.entries()) {
      const [name, fallback] = parameter.type === "Identifier" ? [parameter] : [parameter.key, parameter.value];
      const given = index < args.length ? args[index] : keywords.get(name.value);
      const isGiven = index < args.length || keywords.has(name.value);
      assign(name, isGiven || !fallback ? given : evaluate(fallback, own), own);
    }
    return capture(body, own);
  };
}

function evaluate(node: Node, scope: Scope): Value {
  switch (node.type) {
    case "StringLiteral":
    case "FloatLiteral":
      return node.value;
    case "IntegerLiteral":
      return BigInt(node.value);
    case "ArrayLiteral":
      return node.value.map((part) => evaluate(part, scope));
    case "TupleLiteral":
      return tuple(...node.value.map((part) => evaluate(part, scope)));
    case "ObjectLiteral":
      return new Map([...node.value].map(([key, value]) => [str(evaluate(key, scope)), evaluate(value, scope)]));
    case "Identifier": {
      let holder: Scope | undefined = scope;
      while (holder && !holder.variables.has(node.value)) holder = holder.parent;
      return holder?.variables.get(node.value);
    }
    case "MemberExpression": {
      const { property } = node;
      const owner = evaluate(node.object, scope);
      if (property.type === "SliceExpression") return slice(owner, property, scope);
      if (node.computed || property.type !== "Identifier") return item(owner, evaluate(property, scope));
      return method(owner, property.value) ?? item(owner, property.value);
    }
    case "CallExpression": {
      const callee = evaluate(node.callee, scope);
      if (typeof callee === "function") return callee(...argumentsOf(node, scope));
      const { value: name } = ("property" in node.callee ? node.callee.property : node.callee) as Name;
      throw new Error(`\`${name}\` is no function here`);
    }
    case "FilterExpression":
      return filter(evaluate(node.operand, scope), node.filter, scope);
    case "FilterStatement":
      return filter(capture(node.body, scope), node.filter, scope);
    case "TestExpression":
      return builtin(TESTS, node.test.value)(evaluate(node.operand, scope), [], NO_KEYWORDS) !== node.negate;
    case "SelectExpression":
      return isTrue(evaluate(node.test, scope)) ? evaluate(node.lhs, scope) : undefined;
    case "Ternary":
      return evaluate(isTrue(evaluate(node.condition, scope)) ? node.trueExpr : node.falseExpr, scope);
    case "UnaryExpression": {
      const value = evaluate(node.argument, scope);
      return node.operator.value === "not" ? !isTrue(value) : operate(node.operator.value, 0n, value);
    }
    case "BinaryExpression": {
      const [operator, left] = [node.operator.value, evaluate(node.left, scope)];
      if (operator !== "and" && operator !== "or") return operate(operator, left, evaluate(node.right, scope));
      return isTrue(left) === (operator === "and") ? evaluate(node.right, scope) : left;
    }
    default:
      throw new Error(`a ${node.type} is unsupported`);
  }
}

const NO_KEYWORDS: Dict = new Map();

function argumentsOf({ args }: Call, scope: Scope): Parameters<Callable> {
  const [positional, keywords]: Parameters<Callable> = [[], new Map()];
  for (const node of args) {
    if (node.type === "KeywordArgumentExpression") keywords.set(node.key.value, evaluate(node.value, scope));
    else if (node.type === "KeywordSpreadExpression") {
      for (const [key, value] of evaluate(node.argument, scope) as Dict) keywords.set(key, value);
    } else positional.push(evaluate(node, scope));
  }
  return [positional, keywords];
}

function filter(value: Value, node: Name | Call, scope: Scope): Value {
  if (node.type === "Identifier") return builtin(FILTERS, node.value)(value, [], NO_KEYWORDS);
  return builtin(FILTERS, (node.callee as Name).value)(value, ...argumentsOf(node, scope));
}

function slice(whole: Value, bounds: Slice, scope: Scope): Value {
  const items = iterate(whole);
  const [start, stop, stride] = [bounds.start, bounds.stop, bounds.step].map((node) => node && evaluate(node, scope));
  const step = Number(stride ?? 1);
  const [low, high] = step > 0 ? [0, items.length] : [-1, items.length - 1];
  const clamp = (index: number) => Math.min(high, Math.max(low, index < 0 ? index + items.length : index));
  const from = start == null ? (step > 0 ? low : high) : clamp(Number(start));
  const to = stop == null ? (step > 0 ? high : low) : clamp(Number(stop));
  const part = range(from, to, step).map((index) => items[index]);
  return typeof whole === "string" ? part.join("") : part;
}

const RELATIONS: Record<string, (a: Value, b: Value) => Value> = {
  "==": equals,
  "!=": (a, b) => !equals(a, b),
  "<": (a, b) => compare(a, b) < 0,
  ">": (a, b) => compare(a, b) > 0,
  "<=": (a, b) => compare(a, b) <= 0,
  ">=": (a, b) => compare(a, b) >= 0,
  in: (a, b) => contains(b, a),
  "not in": (a, b) => !contains(b, a),
  "~": (a, b) => str(a) + str(b),
};

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "//": (a, b) => Math.floor(a / b),
  "%": (a, b) => a - b * Math.floor(a / b),
  "**": (a, b) => a ** b,
};

function operate(operator: string, a: Value, b: Value): Value {
  const [relation, arithmetic] = [RELATIONS[operator], ARITHMETIC[operator]];
  if (relation) return relation(a, b);
  if (operator === "+" && typeof a === "string" && typeof b === "string") return a + b;
  if (operator === "+" && Array.isArray(a) && Array.isArray(b)) return [...a, ...b];
  if (operator === "*" && typeof a === "string" && typeof b === "bigint") return a.repeat(Math.max(0, Number(b)));
  if (!arithmetic || !isNumeric(a) || !isNumeric(b)) {
    throw new Error(`cannot work out ${repr(a).slice(0, 40)} ${operator} ${repr(b).slice(0, 40)}`);
  }
  const result = arithmetic(Number(a), Number(b));
  return operator === "/" || typeof a === "number" || typeof b === "number" ? result : BigInt(result);
}
