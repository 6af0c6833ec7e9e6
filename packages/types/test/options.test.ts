import { AglError, definePlugin, parseOptions } from "@agl/types";
import { expect, test } from "vitest";
import { z } from "zod";

const schema = z.strictObject({
  model: z.string(),
  groupSize: z.int().min(2).default(8),
  lora: z.strictObject({ rank: z.int().default(8), alpha: z.number().default(8) }).prefault({}),
  apiKey: z.string().optional(),
});

test.each([
  [{ model: "m", groupsize: 4 }, "`groupsize` is not an option. Did you mean `groupSize`?"],
  [{ model: "m", group_size: 4 }, "Did you mean `groupSize`?"],
  [{ model: "m", lora: { rnak: 4 } }, "`lora.rnak` is not an option. Did you mean `lora.rank`?"],
  [{ model: "m", banana: 1 }, "The options are model, groupSize, lora, apiKey."],
  [{ model: "m", groupSize: 1 }, "`groupSize` is not valid: expected number to be >=2."],
  [{}, "`model` is missing: expected string."],
])("%j is refused with its cause", (input, message) => {
  expect(() => parseOptions("thing()", schema, input)).toThrow(message);
});

test("a plugin's `with` changes one nested option and keeps the rest", () => {
  const plugin = definePlugin("thing", schema, { model: "m", lora: { alpha: 2 } }, ({ lora }) => ({ lora }));
  expect(plugin.with({ lora: { rank: 4 } }).lora).toEqual({ rank: 4, alpha: 2 });
  expect(plugin.lora).toEqual({ rank: 8, alpha: 2 });
});

test("a plugin's recorded options hold its defaults and no key", () => {
  const plugin = definePlugin("thing", schema, { model: "m", apiKey: "secret" }, () => ({}));
  expect(plugin.options).toEqual({ model: "m", groupSize: 8, lora: { rank: 8, alpha: 8 } });
});

test("an error is recognised by its code", () => {
  const error = new AglError("AGL_NOT_FOUND", "Gone.");
  expect([AglError.is(error, "AGL_NOT_FOUND"), AglError.is(error, "AGL_TIMEOUT"), AglError.is(new Error())]).toEqual([
    true,
    false,
    false,
  ]);
});

test("a plugin's recorded options hold no token, in a field or in a URL", () => {
  const given = { token: "a", store: "http://host/t/b", db: "postgres://me:c@host", maxTokens: 9, model: "/t/model" };
  expect(definePlugin("mine", z.looseObject({}), given, () => ({})).options).toEqual({
    maxTokens: 9,
    model: "/t/model",
  });
});
