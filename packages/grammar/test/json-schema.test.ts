import { randomStream } from "@agl/utils";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { replyGrammar } from "../src/index.js";
import { canWrite, randomReply } from "./support.js";

const ajv = addFormats(new Ajv2020({ strict: false, logger: false, validateSchema: false }));
const grammarOf = (json) => replyGrammar({ constraint: { json } });
const fits = (json, value) => canWrite({ constraint: { json } }, JSON.stringify(value));
const someOf = (fields) => fc.record(fields, { requiredKeys: ["type"] });
const type = fc.constant;

const FORMATS = ["date", "time", "date-time", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"];
const PATTERNS = ["^[A-Z]{2}-\\d{3}$", "ab+c", "^a|b$", '^["\\\\\\n]+$', "^\\S+ \\W.$", "^[^a-y]{1,3}$", "^[é日]本?$"];
const key = fc.constantFrom("a", "b", "ab", "", 'q"\\', "é", "type", "$ref", "\n");
const bound = fc.oneof(fc.integer({ min: -300, max: 300 }), fc.double({ min: -2, max: 2, noNaN: true }));
const { schema } = fc.letrec((tie) => ({
  leaf: fc.oneof(
    someOf({ type: fc.constantFrom("integer", "number"), minimum: bound, exclusiveMaximum: bound }),
    someOf({ type: fc.constantFrom("integer", "number"), exclusiveMinimum: bound, maximum: bound }),
    someOf({ type: type("string"), minLength: fc.nat(3), maxLength: fc.nat(6) }),
    someOf({ type: type("string"), pattern: fc.constantFrom(...PATTERNS) }),
    fc.record({ type: type("string"), format: fc.constantFrom(...FORMATS) }),
    fc.record({ type: fc.subarray(["string", "null", "boolean", "integer"], { minLength: 1 }) }),
    someOf({
      type: fc.constantFrom("string", "integer"),
      enum: fc.subarray([1, 1.5, "x", 'é"', null, [1]], { minLength: 1 }),
    }),
    fc.constantFrom({}, { const: { a: [null] } }, { $ref: "#/$defs/list" }),
  ),
  schema: fc.oneof(
    { maxDepth: 3 },
    tie("leaf"),
    someOf({
      type: type("object"),
      properties: fc.dictionary(key, tie("schema"), { maxKeys: 3 }),
      required: fc.uniqueArray(key, { maxLength: 2 }),
      additionalProperties: fc.oneof(fc.boolean(), tie("leaf")),
    }),
    someOf({
      type: type("array"),
      prefixItems: fc.array(tie("leaf"), { minLength: 1, maxLength: 2 }),
      items: fc.oneof(fc.constant(false), tie("schema")),
      minItems: fc.nat(3),
      maxItems: fc.nat(4),
    }),
    ...["anyOf", "oneOf", "allOf"].map((word) =>
      fc.record({ [word]: fc.array(tie("schema"), { minLength: 1, maxLength: 2 }) }),
    ),
  ),
}));
const list = { anyOf: [{ type: "null" }, { type: "array", items: { $ref: "#/$defs/list" }, maxItems: 2 }] };

test("whatever ends under a random schema is valid, unless the schema is refused", async () => {
  let checked = 0;
  const property = fc.asyncProperty(schema, fc.nat(), async (given, seed) => {
    const json = JSON.parse(JSON.stringify({ ...given, $defs: { list } }));
    const grammar = await (async () => grammarOf(json))().catch(({ code }) => expect(code).toBe("AGL_UNSUPPORTED"));
    if (typeof grammar !== "string") return;
    const [validate, random] = [ajv.compile(json), randomStream(seed)];
    for (let i = 0; i < 4; i++) {
      const text = await randomReply(grammar, random);
      if (text === undefined) continue;
      expect(validate(JSON.parse(text)), `${text} ${ajv.errorsText(validate.errors)}`).toBe(true);
      checked++;
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
  expect(checked).toBeGreaterThan(300);
});

test("a number can be written if and only if it is within its bounds", async () => {
  const number = fc.integer({ min: -30_000, max: 30_000 }).chain((n) => fc.constantFrom(n, n / 100, n / 10_000, 0));
  const property = fc.asyncProperty(number, number, fc.array(number), async (a, b, others) => {
    fc.pre(a !== b);
    const [minimum, exclusiveMaximum] = [Math.min(a, b), Math.max(a, b)];
    for (const value of [a, b, (a + b) / 2, ...others].map((one) => Number(one.toFixed(6)))) {
      const isWithin = value >= minimum && value < exclusiveMaximum;
      expect(await fits({ type: "number", minimum, exclusiveMaximum }, value), `${value}`).toBe(isWithin);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
  expect(await fits({ type: "number", minimum: 0, maximum: 1 }, 1.5)).toBe(false);
});

test("takes what zod writes, and allows the values that it accepts", async () => {
  const tree = z.object({
    name: z.string().min(1).max(20),
    get children() {
      return z.array(tree).optional();
    },
  });
  const order = z.object({
    id: z.uuid(),
    email: z.email(),
    site: z.url(),
    at: z.iso.datetime(),
    count: z.int(),
    note: z.string().nullable().optional(),
    pair: z.tuple([z.boolean(), z.number()]),
    prices: z.record(z.string(), z.number().positive()),
    step: z.discriminatedUnion("kind", [z.object({ kind: z.literal("a") }), z.object({ kind: z.literal("b"), tree })]),
  });
  const value = order.parse({
    id: "123e4567-e89b-42d3-a456-426614174000",
    email: "a.b@example.com",
    site: "https://example.com/a?b=1",
    at: "2024-02-29T10:00:00Z",
    count: -12,
    pair: [true, 0.25],
    prices: { "é\n": 3.5 },
    step: { kind: "b", tree: { name: "😀", children: [{ name: 'a"' }] } },
  });
  for (const target of ["draft-2020-12", "draft-7"]) {
    const json = z.toJSONSchema(order, { target });
    expect(await fits(json, value)).toBe(true);
    expect(await fits(json, { ...value, at: "2023-02-29T10:00:00Z" })).toBe(false);
    const text = await randomReply(grammarOf(json), randomStream(target));
    expect(order.safeParse(JSON.parse(text)).error, text).toBeUndefined();
  }
});

const linked = (length, linkTo) => ({
  $ref: `#/$defs/${length - 1}`,
  $defs: Object.fromEntries(Array.from({ length }, (_, i) => [i, i ? linkTo({ $ref: `#/$defs/${i - 1}` }) : {}])),
});

test.each([
  ["multipleOf", { type: "integer", multipleOf: 5 }],
  ["uniqueItems", { properties: { tags: { type: "array", uniqueItems: true } } }],
  ["oneOf", { oneOf: [{ type: "integer" }, { type: "number" }] }],
  ["allOf", { allOf: [{ minimum: 1 }, { minimum: 2 }] }],
  ["format", { type: "string", format: "colour" }],
  ["pattern", { type: "string", pattern: "(?=a)b" }],
  ["pattern", { type: "string", pattern: "(" }],
  ["maxLength", { type: "string", pattern: "a+", maxLength: 3 }],
  ["maxLength", { prefixItems: [300, 400, 500, 600, 700].map((maxLength) => ({ maxLength })) }],
  ["minimum", { type: "integer", minimum: 0.2, maximum: 0.8 }],
  ["$ref", { $ref: "https://example.com/other.json" }],
  ["$ref", { $ref: "#" }],
  ["$ref", linked(40, (last) => ({ allOf: [last, last] }))],
  ["$ref", linked(3000, (items) => ({ items }))],
  ["type", { type: "str" }],
])("refuses by name a `%s` that it cannot enforce", (keyword, json) => {
  expect(() => grammarOf(json)).toThrow(`\`${keyword}\``);
});

test.each([
  [{ type: "string", format: "uri" }, "http://localhost:3000/C%2B?q=a+b#top"],
  [{ type: "string", nullable: true }, null],
  [{ anyOf: [{ not: {} }, { type: "integer" }] }, 3],
])("%j allows %j", async (json, value) => {
  expect(await fits(json, value)).toBe(true);
});

test("a length of 0 allows nothing", async () => {
  expect([await fits({ maxLength: 0 }, ""), await fits({ maxLength: 0 }, "a")]).toEqual([true, false]);
});

test("a choice that leads back to itself adds nothing", async () => {
  const json = { anyOf: [{ type: "null" }, { $ref: "#" }] };
  expect([await fits(json, null), await fits(json, 1)]).toEqual([true, false]);
});

test("refuses a schema past the limit of size", () => {
  expect(() => grammarOf({ description: "x".repeat(200_000) })).toThrow(/may have 200000/);
});
