// The names that users' programs and scripts can depend on.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { readSections } from "../../docs/options-page.js";
import { pages } from "../../docs/pages.js";
import { inRepository } from "../../support/agl.js";
import { ENTRY_POINTS, PACKAGES } from "../packages.js";
import { commandFlags } from "./commands.js";
import { serverRoutes } from "./routes.js";

const read = (path) => readFileSync(path, "utf8");
const USER_DOCS = pages.filter(({ path }) => !/^(CONTRIBUTING|bench|e2e)|CHANGELOG/.test(path));

/** What Markdown texts have in code: each name, flag or route, and each part of a name such as `ctx.reward`. */
export function namesInCode(texts) {
  const code = texts.flatMap((text) => text.match(/```.*?```|`[^`\n]+`/gs) ?? []).join(" ");
  return new Set([...(code.match(/\w+/g) ?? []), ...code.split(/[\s`]+/)]);
}

/** A package's README, and every other page that names the package. */
export function pagesOn({ name, dir }) {
  const isOwn = (path) => relative(dir, inRepository(path)) === "README.md";
  return USER_DOCS.filter(({ path, text }) => isOwn(path) || text.includes(name)).map(({ text }) => text);
}

/** An entry point lists its names or declares them, so they can be read without a compiler. */
export function exportsOf({ source }) {
  const text = read(source);
  if (/^export (\*|default)/m.test(text)) throw new Error(`${source} must name each of its exports.`);
  const listed = [...text.matchAll(/^export (type )?\{(.*?)\}/gms)].flatMap(([, type = "", list]) =>
    list.split(",").map((item) => type + item.trim()),
  );
  const declared = text.match(/(?<=^export (async )?)(const|function|class|type|interface)\*? \w+/gm) ?? [];
  return [...listed, ...declared]
    .filter((item) => /\w$/.test(item))
    .map((item) => ({ name: item.split(" ").at(-1), isType: /^(type|interface) /.test(item) }));
}

function sourceOf({ dir }) {
  const files = readdirSync(join(dir, "src"), { recursive: true }).filter((file) => file.endsWith(".ts"));
  return files.map((file) => read(join(dir, "src", file))).join("\n");
}

/** By what they belong to. The reference pages list every option and flag, and a server's routes are its protocol. */
export async function publicNames({ onlyShown }) {
  const shown = namesInCode(USER_DOCS.map(({ text }) => text));
  const ifShown = (names) => [...new Set(names)].filter((name) => !onlyShown || shown.has(name));
  const modules = ENTRY_POINTS.filter(({ isPublic }) => isPublic).map((entry) => [
    entry.specifier,
    ifShown(exportsOf(entry).map(({ name }) => name)),
  ]);
  const options = (await readSections()).map(({ name, options }) => [`${name}()`, options]);
  const types = sourceOf(PACKAGES.find(({ name }) => name === "@agl/types"));
  return {
    ...Object.fromEntries([...modules, ...options]),
    "Members of the types in @agl/types": ifShown(
      types.match(/(?<=^ {2}(readonly )?)[a-z]\w*(?=\??(:|<|\(\)|\(\w+\??:))/gm),
    ),
    "Error codes and environment variables": ifShown(
      PACKAGES.flatMap((one) => sourceOf(one).match(/\bAGL_\w+/g) ?? []),
    ),
    ...commandFlags(),
    ...(await serverRoutes()),
  };
}
