import { existsSync } from "node:fs";
import { posix } from "node:path";
import Slugger from "github-slugger";
import { expect, test } from "vitest";
import { inRepository } from "../support/agl.js";
import { pageAt, pages } from "./pages.js";

const links = pages.flatMap(({ path, links }) =>
  links
    .filter(({ href }) => !URL.canParse(href))
    .map(({ href, text }) => {
      const [file, anchor] = decodeURI(href).split("#");
      const target = file ? posix.join(posix.dirname(path), file) : path;
      return { path, href, text, target, anchor };
    }),
);
const describe = ({ path, href }) => `${path}: ${href}`;

function anchorsOf(target) {
  const slugger = new Slugger();
  const plain = ({ tokens, text }) => (tokens ? tokens.map(plain).join("") : text);
  return (
    (pageAt(target) ?? pageAt(`${target}/README.md`))?.headings.map((heading) => slugger.slug(plain(heading))) ?? []
  );
}

test("every relative link leads to a file of the repository", () => {
  expect(links.length).toBeGreaterThan(pages.length);
  const broken = links.filter(({ target }) => target.startsWith("..") || !existsSync(inRepository(target)));
  expect(broken.map(describe)).toEqual([]);
});

test("every anchor is a heading of its page", () => {
  expect(links.filter(({ target, anchor }) => anchor && !anchorsOf(target).includes(anchor)).map(describe)).toEqual([]);
});

test("the index lists every page of the manual", () => {
  const listed = links.filter(({ path }) => path === "docs/README.md").map(({ target }) => target);
  const manual = pages.map(({ path }) => path).filter((path) => path.startsWith("docs/") && path !== "docs/README.md");
  expect(manual.filter((path) => !listed.includes(path))).toEqual([]);
});

// An installed package has no repository around it, so there the reader has only the link's text to go by.
test("a link that leaves a package reads as its path in the repository", () => {
  const leaving = links.filter(({ path, target }) => {
    const [folder] = path.match(/^(packages|plugins)\/[^/]+\//) ?? [];
    return folder && !target.startsWith(folder);
  });
  expect(leaving.filter(({ text, target }) => text !== target).map(describe)).toEqual([]);
});
