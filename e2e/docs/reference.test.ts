import { expect, test, vi } from "vitest";
import { inRepository } from "../support/agl.js";
import { commandsPage } from "./commands-page.js";
import { optionsPage } from "./options-page.js";

vi.mock("../../packages/types/src/options.js", { spy: true });

const STALE = "The page is out of date. Run `npm run docs`";

test("docs/commands.md is what the commands' definitions give", async () => {
  await expect(commandsPage(), STALE).toMatchFileSnapshot(inRepository("docs/commands.md"));
});

test("docs/options.md is what the schemas give", async () => {
  await expect(await optionsPage(), STALE).toMatchFileSnapshot(inRepository("docs/options.md"));
}, 240_000);
