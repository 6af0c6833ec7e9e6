import { AglError } from "@agl/types";
import { expect, test } from "vitest";
import { ADD, ask, setUp } from "./harness.js";

const [CHAT, COMPLETIONS, RESPONSES, MESSAGES] = ["/chat/completions", "/completions", "/responses", "/messages"];
const PLAIN = { [CHAT]: ask(), [COMPLETIONS]: { prompt: "Hi" }, [RESPONSES]: { input: "Hi" }, [MESSAGES]: ask() };
const schema = ADD.parameters;

/** The answer to a plain request with these fields added, and what the sampler was asked. */
async function send(route, fields) {
  let request, prompt;
  const { post } = await setUp({
    script(...asked) {
      [prompt, request] = asked;
      return "Hello";
    },
  });
  return { ...(await post(route, { ...PLAIN[route], ...fields })), request, prompt };
}

test.each(Object.keys(PLAIN))("%s hands `structured_outputs` to the sampler", async (route) => {
  const sampled = async (structured_outputs) => {
    const { chat, constraint } = (await send(route, { structured_outputs })).request;
    return constraint ?? chat.constraint ?? { json: chat.responseSchema };
  };
  for (const given of [{ choice: ["a", "b"] }, { regex: "a+" }, { grammar: 'root ::= "a"' }, { json: schema }]) {
    expect(await sampled(given)).toEqual(given);
  }
  expect(await sampled({ json: JSON.stringify(schema) })).toEqual({ json: schema });
  expect(await sampled({ json_object: true })).toEqual({ json: { type: "object" } });
});

test.each([
  [{ structured_outputs: { regex: "a", choice: ["a"] } }, "expected one of"],
  [{ structured_outputs: { choice: [] } }, "structured_outputs.choice"],
  [{ structured_outputs: { json: "{" } }, "structured_outputs.json"],
  [{ structured_outputs: { structural_tag: "{}" } }, "structured_outputs.structural_tag"],
  [{ structured_outputs: { regex: "a" }, response_format: { type: "json_object" } }, "Leave one of them out"],
])("%j is refused", async (fields, reason) => {
  const error = { message: expect.stringContaining(reason) };
  expect(await send(CHAT, fields)).toMatchObject({ status: 400, body: { error } });
});

test("a schema, a strict tool and a limit of one call arrive alike through every API", async () => {
  const tool = { ...ADD, strict: true };
  const answers = [
    await send(CHAT, {
      tools: [{ type: "function", function: tool }],
      parallel_tool_calls: false,
      response_format: { type: "json_schema", json_schema: { name: "sum", schema } },
    }),
    await send(RESPONSES, {
      tools: [{ type: "function", ...tool }],
      parallel_tool_calls: false,
      text: { format: { type: "json_schema", schema } },
    }),
    await send(MESSAGES, {
      tools: [{ name: ADD.name, description: ADD.description, input_schema: schema, strict: true }],
      tool_choice: { type: "auto", disable_parallel_tool_use: true },
      output_config: { format: { type: "json_schema", schema } },
    }),
  ];
  for (const { request, prompt } of answers) {
    expect(request.chat).toMatchObject({
      tools: [{ function: tool }],
      parallelToolCalls: false,
      responseSchema: schema,
    });
    expect(prompt).not.toContain("strict");
  }
});

test.each(Object.keys(PLAIN))("%s answers 400 when the sampler refuses a schema, streamed or not", async (route) => {
  const { post } = await setUp({ script: () => Promise.reject(new AglError("AGL_UNSUPPORTED", "No `uniqueItems`.")) });
  for (const stream of [false, true]) {
    const answer = await post(route, { ...PLAIN[route], structured_outputs: { json: schema }, stream });
    expect(answer).toMatchObject({ status: 400, body: { error: { message: "No `uniqueItems`." } } });
  }
});
