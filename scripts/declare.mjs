// Writes each package's type declarations to its dist/types. One compiler does them all, since a compiler for each
// would spend most of its time reading the same libraries.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, relative } from "node:path";
import ts from "typescript";

const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
const sources = { include: ["packages/*/src", "plugins/*/src"], exclude: ["packages/cli"] };
const emit = { noEmit: false, declaration: true, declarationMap: true, emitDeclarationOnly: true };
const { options, fileNames } = ts.parseJsonConfigFileContent({ ...config, ...sources }, ts.sys, process.cwd(), emit);

/** From packages/core/src/a.d.ts to packages/core/dist/types/a.d.ts. */
const inDist = (path) => path.replace(/^(.*\/(?:packages|plugins)\/[^/]+)\/src\//, "$1/dist/types/");

function write(path, text, _bom, _onError, [source]) {
  const target = inDist(path);
  const toSource = relative(dirname(target), source.fileName).replaceAll("\\", "/");
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(target, path.endsWith(".map") ? JSON.stringify({ ...JSON.parse(text), sources: [toSource] }) : text);
}

const folders = new Set(fileNames.map((path) => dirname(inDist(path))));
for (const dir of folders) rmSync(dir, { recursive: true, force: true });
const { diagnostics } = ts.createProgram(fileNames, options).emit(undefined, write);
if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options)));
