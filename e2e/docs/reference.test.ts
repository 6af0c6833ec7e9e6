import { expect, test, vi } from "vitest";
import { inRepository } from "../support/agl.js";
import { commandsPage } from "./commands-page.js";
import { optionPages } from "./options-page.js";

vi.mock("../../packages/types/src/options.js", { spy: true });

const STALE = "The page is out of date. Run `npm run docs`";

test("docs/commands.md is what the commands' definitions give", async () => {
  await expect(commandsPage(), STALE).toMatchFileSnapshot(inRepository("docs/commands.md"));
});

test("docs/options.md and the READMEs' tables of options are what the schemas give", async () => {
  for (const [path, text] of await optionPages()) await expect(text, STALE).toMatchFileSnapshot(inRepository(path));
}, 240_000);
