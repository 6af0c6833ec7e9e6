// The promise that no public name, flag or route goes or changes. `npm run api` rewrites the reports in api/.
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { inRepository } from "../support/agl.js";
import { describeCommands } from "./api/commands.js";
import { describeRoutes } from "./api/routes.js";
import { describeModules } from "./api/types.js";
import { ENTRY_POINTS } from "./packages.js";

const REMEDY = "Only additions are allowed. If that is all that this is, run `npm run api`";

const expectReport = (name, text) => expect.soft(text, REMEDY).toMatchFileSnapshot(inRepository(`api/${name}`));

test("every export and option keeps its name and its type", { timeout: 300_000 }, async () => {
  const modules = ENTRY_POINTS.filter(({ isPublic }) => isPublic);
  const names = modules.map(({ specifier }) => `${specifier.replace("@agl/", "").replaceAll("/", ".")}.txt`);
  const reports = describeModules(modules.map(({ source }) => source));
  for (const [index, name] of names.entries()) await expectReport(`modules/${name}`, reports[index]);
  const gone = readdirSync(inRepository("api/modules")).filter((name) => !names.includes(name));
  expect(gone, "These modules can no longer be imported").toEqual([]);
});

test("every command keeps its flags", () => expectReport("commands.txt", describeCommands()));

test("every server keeps its routes", async () => expectReport("routes.txt", await describeRoutes()));
