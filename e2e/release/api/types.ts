// Writes out what a module exports. A type that has a public name goes by that name. Any other is spelt in full, so
// that an option inside a schema, or a field of a private type, cannot change unseen.
import ts from "typescript";
import { inRepository } from "../../support/agl.js";

const { ObjectFlags, SymbolFlags, TypeFlags, SignatureKind, ModifierFlags } = ts;
const LINE_WIDTH = 110;

/** The text of each module's report, in the order of `files`. */
export function describeModules(files) {
  const { config } = ts.readConfigFile(inRepository("tsconfig.json"), ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, inRepository(""));
  const program = ts.createProgram(files, options);
  const checker = program.getTypeChecker();
  const modules = files.map((file) =>
    checker
      .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)))
      .map((symbol) => [symbol.name, symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol])
      .sort(([a], [b]) => a.localeCompare(b, "en")),
  );
  const declare = printer(checker, new Map(modules.flat().map(([name, symbol]) => [symbol, name])));
  return modules.map((exported) => `${exported.flatMap(([name, symbol]) => declare(name, symbol)).join("\n")}\n`);
}

function printer(checker, publicNames) {
  const typeNames = new Map(
    [...publicNames]
      .filter(([symbol]) => symbol.flags & SymbolFlags.Type)
      .map(([symbol, name]) => [checker.getDeclaredTypeOfSymbol(symbol), name]),
  );
  const beingSpelt = new Set();
  const angled = (parts = []) => (parts.length > 0 ? `<${parts.join(", ")}>` : "");
  const grouped = (text) => (/^[^{<[]*( \| | & )|^\(|[}>\]] [|&] /.test(text) ? `(${text})` : text);
  const parametersOf = ({ declarations }) =>
    (declarations.find((node) => node.typeParameters)?.typeParameters ?? []).map(checker.getTypeAtLocation);
  const fileOf = (symbol) => symbol?.declarations?.[0]?.getSourceFile().fileName ?? "";

  /** By name if it has one that a user can see, or else in full. */
  function mention(type) {
    const isNamed = (symbol) =>
      publicNames.has(symbol) || (/node_modules\/(?!.*\bzod\b)/.test(fileOf(symbol)) && !symbol.name.startsWith("__"));
    const isShared = type.flags & (TypeFlags.Primitive | TypeFlags.Any | TypeFlags.Unknown) && !type.aliasSymbol;
    if (type.isTypeParameter() || checker.isArrayType(type) || checker.isTupleType(type)) return spell(type);
    if (type.aliasSymbol && isNamed(type.aliasSymbol)) {
      const text = applied(type.aliasSymbol, type.aliasTypeArguments);
      // A few keys of a large private type read better by themselves.
      if (!/^(\w+<)*(Pick|Omit)<\{/.test(text)) return text;
    }
    if (type.objectFlags & (ObjectFlags.ClassOrInterface | ObjectFlags.Reference) && isNamed(type.symbol)) {
      return applied(type.symbol, type.target && checker.getTypeArguments(type));
    }
    return (!isShared && !type.aliasTypeArguments && typeNames.get(type)) || spell(type);
  }

  /** Without its arguments where they are the defaults. */
  function applied(symbol, given = []) {
    const parameters = parametersOf(symbol);
    const own = given.slice(0, parameters.length);
    return (
      symbol.name + (own.every((type, at) => type === parameters[at].getDefault()) ? "" : angled(own.map(mention)))
    );
  }

  function spell(type, { isOptional = false, asBlock = false } = {}) {
    if (beingSpelt.has(type)) return (type.aliasSymbol ?? type.symbol)?.name ?? "…";
    beingSpelt.add(type);
    try {
      if (type.isUnion()) return alternatives(type, isOptional);
      if (checker.isArrayType(type)) {
        const element = grouped(mention(checker.getTypeArguments(type)[0]));
        return `${type.symbol.name === "ReadonlyArray" ? "readonly " : ""}${element}[]`;
      }
      if (checker.isTupleType(type)) return `[${checker.getTypeArguments(type).map(mention).join(", ")}]`;
      if (type.isIntersection() && !asBlock) return type.types.map((part) => grouped(mention(part))).join(" & ");
      if (!(type.flags & (TypeFlags.Object | TypeFlags.Intersection))) return checker.typeToString(type);
      const output = type.getProperty("_zod") && type.getProperty("_output");
      if (output) return `ZodType<${mention(checker.getTypeOfSymbol(output))}>`;
      const [call, ...overloads] = type.getCallSignatures();
      const lines = members(type);
      if (call && overloads.length === 0 && lines.length === 1) return signature(call, " => ");
      const inline = `{ ${lines.join("; ")} }`;
      return asBlock && inline.length > LINE_WIDTH ? `{\n  ${lines.join("\n  ")}\n}` : inline;
    } finally {
      beingSpelt.delete(type);
    }
  }

  /** Sorted, since the compiler's order is that in which it happened to meet them. */
  function alternatives(union, isOptional) {
    let rest = union.types.filter((type) => !(isOptional && type.flags & TypeFlags.Undefined));
    const parts = [];
    const named = [...typeNames].filter(([type]) => type.isUnion() && !beingSpelt.has(type));
    for (const [type, name] of named.sort(([a], [b]) => b.types.length - a.types.length)) {
      if (type.aliasTypeArguments || !type.types.every((member) => rest.includes(member))) continue;
      rest = rest.filter((member) => !type.types.includes(member));
      parts.push(name);
    }
    parts.push(...rest.map(mention).map((text) => (text.startsWith("(") && rest.length > 1 ? `(${text})` : text)));
    const both = parts.includes("true") && parts.includes("false");
    return [...new Set(parts.map((part) => (both ? part.replace(/^(true|false)$/, "boolean") : part)))]
      .sort()
      .join(" | ");
  }

  const typed = (symbol, isOptional) => {
    const type = checker.getTypeOfSymbol(symbol);
    return `${isOptional ? "?" : ""}: ${isOptional && type.isUnion() ? alternatives(type, true) : mention(type)}`;
  };

  function members(type) {
    const flagsOf = ({ valueDeclaration: node }) => (node ? ts.getCombinedModifierFlags(node) : 0);
    const isVisible = (symbol) =>
      !/^(#|__[#@]|prototype$)/.test(symbol.name) &&
      !(flagsOf(symbol) & ModifierFlags.Private) &&
      !(
        symbol.parent &&
        /\/(typescript\/lib|@types\/node)\//.test(fileOf(symbol)) &&
        !(symbol.flags & SymbolFlags.Transient)
      );
    const constructors = checker
      .getSignaturesOfType(type, SignatureKind.Construct)
      .filter(({ declaration }) => !(flagsOf({ valueDeclaration: declaration }) & ModifierFlags.Private));
    const property = (symbol) =>
      `${flagsOf(symbol) & ModifierFlags.Readonly ? "readonly " : ""}${symbol.name}${typed(symbol, symbol.flags & SymbolFlags.Optional)}`;
    return [
      ...constructors.map((call) => `new ${signature(call, ": ")}`),
      ...type.getCallSignatures().map((call) => signature(call, ": ")),
      ...checker.getIndexInfosOfType(type).map((index) => `[key: ${mention(index.keyType)}]: ${mention(index.type)}`),
      ...type
        .getProperties()
        .filter(isVisible)
        .sort((a, b) => a.name.localeCompare(b.name, "en"))
        .map(property),
    ];
  }

  function signature(call, arrow) {
    const parameters = call.parameters.map((symbol) => {
      const node = symbol.valueDeclaration;
      const name = (node?.dotDotDotToken ? "..." : "") + symbol.name.replace(/^__\d+$/, "_");
      return name + typed(symbol, node && checker.isOptionalParameter(node));
    });
    const guard = checker.getTypePredicateOfSignature(call);
    const result = guard?.type ? `${guard.parameterName} is ${mention(guard.type)}` : mention(call.getReturnType());
    return `${generics(call.typeParameters)}(${parameters.join(", ")})${arrow}${result}`;
  }

  function generics(parameters) {
    const clause = (word, type) => (type ? ` ${word} ${mention(type)}` : "");
    const full = (type) => type.symbol.name + clause("extends", type.getConstraint()) + clause("=", type.getDefault());
    return angled(parameters?.map(full));
  }

  return function declare(name, symbol) {
    const lines = [];
    if (symbol.flags & SymbolFlags.Type) {
      const type = checker.getDeclaredTypeOfSymbol(symbol);
      lines.push(`type ${name}${generics(parametersOf(symbol))} = ${spell(type, { asBlock: true })}`);
    }
    if (symbol.flags & SymbolFlags.Function) {
      const calls = checker.getTypeOfSymbol(symbol).getCallSignatures();
      lines.push(...calls.map((call) => `function ${name}${signature(call, ": ")}`));
    } else if (symbol.flags & SymbolFlags.Value) {
      const type = checker.getTypeOfSymbol(symbol);
      lines.push(`const ${name}: ${symbol.flags & SymbolFlags.Class ? spell(type, { asBlock: true }) : mention(type)}`);
    }
    return lines;
  };
}
