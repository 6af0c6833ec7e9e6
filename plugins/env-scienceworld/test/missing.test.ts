// What can be shown with no Java. The simulator itself is played in e2e/scienceworld.interop.test.ts.
import { fileURLToPath } from "node:url";
import { afterEach, expect, test, vi } from "vitest";
import { scienceworld } from "../src/index.js";

const task = { name: "boil", variation: 0 };
const jar = fileURLToPath(import.meta.url);
afterEach(() => vi.unstubAllEnvs());

test.each([
  [{}, "AGL_NOT_FOUND", /JAR is missing: SCIENCEWORLD_JAR is not set\. Download the wheel/],
  [{ jar: "absent.jar" }, "AGL_NOT_FOUND", /JAR is missing: there is no file .*absent\.jar/],
  [{ jar, java: "./no-java" }, "AGL_NOT_FOUND", /Java is missing: `\.\/no-java`.*Install Java/],
  [{ jar, java: process.execPath }, "AGL_UNAVAILABLE", /JVM exited with code \d+\. Its stderr ends:\n.+/],
])("names what is missing (%#), and frees its place in the pool", async (options, code, message) => {
  vi.stubEnv("SCIENCEWORLD_JAR", "");
  const world = scienceworld({ ...options, jvms: 1 });
  const errors = await Promise.all([world.open(task), world.names()].map((call) => call.catch((error) => error)));
  const expected = { code, message: expect.stringMatching(message) };
  expect(errors).toMatchObject([expected, expected]);
});

test("refuses a misspelt simplification before it starts anything", () => {
  expect(() => scienceworld({ simplifications: ["teleport"] })).toThrow(/teleportAction/);
});
