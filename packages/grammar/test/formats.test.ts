import { randomStream } from "@agl/utils";
import { expect, test } from "vitest";
import { z } from "zod";
import { FAMILIES } from "../../tokenizer/test/templates.js";
import { END, tinyTokenizer } from "../../tokenizer/test/tiny-model.js";
import { replyGrammar } from "../src/index.js";
import { canWrite, randomReply } from "./support.js";

const args = z.strictObject({
  text: z.string(),
  size: z.enum(["1", "small"]),
  day: z.iso.date().optional(),
  count: z.int().min(1).max(9).nullable(),
  flags: z.array(z.boolean()).max(2).optional(),
  place: z.strictObject({ city: z.enum(["Oslo"]) }),
});
const chatWith = (schema) => ({
  messages: [{ role: "user", content: "Hi" }],
  tools: [{ type: "function", function: { name: "add", strict: true, parameters: z.toJSONSchema(schema) } }],
  toolChoice: "required",
  parallelToolCalls: false,
});

test.each(Object.entries(FAMILIES))(
  "whatever ends as a strict call in %s's format is read as one",
  async (name, template) => {
    const [tokenizer, chat, random] = [await tinyTokenizer({ template }), chatWith(args), randomStream(name)];
    const grammar = replyGrammar({ chat }, { ...tokenizer, reasoningAfter: () => "none" });
    for (let i = 0; i < 10; i++) {
      const text = await randomReply(grammar, random);
      const { tool_calls } = tokenizer.parseReply([...tokenizer.encode(text), END], chat);
      expect(tool_calls, text).toHaveLength(1);
      expect(args.safeParse(JSON.parse(tool_calls[0].function.arguments)).error, text).toBeUndefined();
    }
  },
);

test("in raw text, a pattern without anchors may match a part, and never runs past the argument", async () => {
  const tokenizer = await tinyTokenizer({ template: FAMILIES.GLM });
  const chat = chatWith(z.object({ a: z.string().regex(/^x[^@]/) }));
  const call = (value) => `<tool_call>add<arg_key>a</arg_key><arg_value>${value}</arg_value></tool_call>`;
  expect(await canWrite({ chat }, call("xy z"), tokenizer)).toBe(true);
  expect(await canWrite({ chat }, call("x</arg_value>"), tokenizer)).toBe(false);
});

test("raw text cannot be held to a length, and says so", async () => {
  const tokenizer = await tinyTokenizer({ template: FAMILIES.GLM });
  expect(() => replyGrammar({ chat: chatWith(z.object({ a: z.string().max(3) })) }, tokenizer)).toThrow(/`maxLength`/);
});
