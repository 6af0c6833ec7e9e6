import { readdirSync } from "node:fs";
import { Lexer, walkTokens } from "marked";
import { inRepository } from "../support/agl.js";

const texts = import.meta.glob(
  [
    "../../*.md",
    "../../{docs,packages,plugins,examples,bench,scripts}/**/*.md",
    "../**/*.md",
    "!**/dist/**",
    "!../../{examples,bench}/**/runs/**",
  ],
  { query: "?raw", import: "default", eager: true },
);

/** Every Markdown file, by its path in the repository, with its headings, links and code blocks. */
export const pages = Object.entries(texts).map(([from, text]) => {
  const tokens = [];
  walkTokens(Lexer.lex(text), (token) => void tokens.push(token));
  const ofType = (...types) => tokens.filter(({ type }) => types.includes(type));
  return {
    path: new URL(from, "file:///e2e/docs/").pathname.slice(1),
    text,
    headings: ofType("heading"),
    links: ofType("link", "image"),
    blocks: ofType("code").map(({ lang = "", text: code, raw }) => {
      const [language, ...notes] = lang.split(" ");
      return { language, notes, code, line: text.slice(0, text.indexOf(raw)).split("\n").length + 1 };
    }),
  };
});

export const pageAt = (path) => pages.find((page) => page.path === path);

/** The paths of the workspaces in these folders. */
export const workspacesIn = (...folders) =>
  folders.flatMap((folder) =>
    readdirSync(inRepository(folder), { withFileTypes: true })
      .filter(
        (entry) => entry.isDirectory() && readdirSync(inRepository(`${folder}/${entry.name}`)).includes("package.json"),
      )
      .map(({ name }) => `${folder}/${name}`),
  );

/** A page's shell commands, without comments, and with continued lines joined. */
export const shellLines = ({ blocks }) =>
  blocks
    .filter(({ language }) => language === "sh")
    .map(({ code }) =>
      code
        .replace(/\\\n/g, "")
        .replace(/(^| )#.*/gm, "")
        .split("\n"),
    );
