import { dirname, join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { createProgram } from "../../packages/cli/src/program.js";
import { inRepository } from "../support/agl.js";
import { pages, shellLines } from "./pages.js";

const blocks = pages.flatMap(({ path, blocks }) => blocks.map((block) => ({ path, ...block })));

test("every code block names its language, so that none escapes the compiler", () => {
  const unknown = blocks.filter(({ language }) => !["ts", "sh", "python", "json", "text"].includes(language));
  expect(unknown.map(({ path, line }) => `${path}:${line}`)).toEqual([]);
});

test("every TypeScript block compiles as it is printed, under the repository's own settings", () => {
  // Each block is a module in this folder. One that opens with `// agent.ts` has that name, and others may import it.
  const snippets = blocks.filter(({ language }) => language === "ts");
  const nameOf = ({ code }, index) => code.match(/^\/\/ ([\w.-]+\.ts)\n/)?.[1] ?? `block-${index}.ts`;
  const files = new Map(snippets.map((block, index) => [join(import.meta.dirname, nameOf(block, index)), block]));
  expect(files.size, "two blocks have one name").toBe(snippets.length);

  const path = inRepository("tsconfig.json");
  const { config } = ts.readConfigFile(path, ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent({ ...config, include: [] }, ts.sys, dirname(path));
  const host = ts.createCompilerHost(options);
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseNone;
  host.fileExists = (file) => files.has(file) || ts.sys.fileExists(file);
  host.readFile = (file) => files.get(file)?.code ?? ts.sys.readFile(file);
  const program = ts.createProgram([...files.keys()], options, host);

  const errors = [...files].flatMap(([file, { path, line }]) => {
    const source = program.getSourceFile(file);
    return [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)].map(
      ({ start, messageText }) =>
        `${path}:${line + source.getLineAndCharacterOfPosition(start).line} ${ts.flattenDiagnosticMessageText(messageText, " ")}`,
    );
  });
  expect(errors).toEqual([]);
}, 240_000);

test("every `agl` line of a shell block has a real command, with its own flags", () => {
  const { commands } = createProgram(undefined);
  const uses = pages.flatMap((page) =>
    shellLines(page)
      .flat()
      .flatMap((line) => [...line.matchAll(/(?:^| )agl (?:-- )?([a-z]+)([^|&;]*)/g)])
      .map(([, name, rest]) => ({ path: page.path, name, flags: rest.match(/(?<= )--[\w-]+/g) ?? [] })),
  );
  const wrong = uses.filter(({ name, flags }) => {
    const known = commands.find((command) => command.name() === name)?.options.map(({ long }) => long);
    return !known || flags.some((flag) => flag !== "--help" && !known.includes(flag));
  });
  expect(uses).not.toEqual([]);
  expect(wrong).toEqual([]);
});
