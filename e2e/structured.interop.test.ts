// An untrained model at temperature 1, which left to itself writes no valid JSON, under each SDK's own validator.
import { serveModel } from "@agl/gateway";
import { onnxPolicy } from "@agl/policy-onnx";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { zodOutputFormat } from "@anthropic-ai/sdk/helpers/zod";
import * as ai from "ai";
import OpenAI from "openai";
import { zodFunction, zodResponseFormat, zodTextFormat } from "openai/helpers/zod";
import { beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";

const [REPLIES, MAX_TOKENS] = [4, 80];
const ticket = z.strictObject({
  team: z.enum(["billing", "shipping"]),
  urgent: z.boolean(),
  stars: z.int().min(1).max(5),
  refund: z.boolean().nullable(),
});
const prompt = "My parcel never came.";
const request = { model: "any", temperature: 1, messages: [{ role: "user", content: prompt }] };
const server = {};

const openai = () => new OpenAI({ baseURL: server.baseURL, apiKey: "none" });
async function chat(body, stream) {
  const { completions } = openai().chat;
  const full = { ...request, ...body, max_tokens: MAX_TOKENS };
  return (await (stream ? completions.stream(full).finalChatCompletion() : completions.parse(full))).choices[0].message;
}

/** Each gives what the SDK parsed. All of them throw on a reply that does not validate, or that was cut off. */
const CLIENTS = {
  "OpenAI's chat completions": async (stream) =>
    (await chat({ response_format: zodResponseFormat(ticket, "ticket") }, stream)).parsed,

  async "OpenAI's strict tools"(stream) {
    const tools = [zodFunction({ name: "file", parameters: ticket })];
    const { tool_calls } = await chat({ tools, tool_choice: "required", parallel_tool_calls: false }, stream);
    return tool_calls[0].function.parsed_arguments;
  },

  async "OpenAI's Responses"(stream) {
    const { responses } = openai();
    const text = { format: zodTextFormat(ticket, "ticket") };
    const body = { model: "any", temperature: 1, input: prompt, text, max_output_tokens: MAX_TOKENS };
    return (await (stream ? responses.stream(body).finalResponse() : responses.parse(body))).output_parsed;
  },

  async "the AI SDK"(stream) {
    const model = createOpenAI({ baseURL: server.baseURL, apiKey: "none" })("any");
    const options = {
      model,
      prompt,
      temperature: 1,
      maxOutputTokens: MAX_TOKENS,
      output: ai.Output.object({ schema: ticket }),
    };
    return (await (stream ? ai.streamText : ai.generateText)(options)).output;
  },

  async "Anthropic's SDK"(stream) {
    const { messages } = new Anthropic({ baseURL: server.baseURL, apiKey: "none" });
    // Its helper moves bounds from the schema to a description, so the schema goes as zod wrote it.
    const format = { ...zodOutputFormat(ticket), schema: z.toJSONSchema(ticket) };
    const body = { ...request, max_tokens: MAX_TOKENS, output_config: { format } };
    return (await (stream ? messages.stream(body).finalMessage() : messages.parse(body))).parsed_output;
  },
};

beforeAll(async () => {
  const model = "HuggingFaceTB/SmolLM2-135M-Instruct";
  const policy = await onnxPolicy({ model, contextLength: 512 }).open({ seed: 0, log: console, sampleOnly: true });
  const { url, close } = await serveModel(policy);
  server.baseURL = `${url}/v1`;
  return () => close().then(() => policy.close());
}, 300_000);

describe.each(Object.entries(CLIENTS))("through %s", (_, ask) => {
  test.each([false, true])("every reply validates, with `stream: %s`", async (stream) => {
    const replies = await Promise.all(Array.from({ length: REPLIES }, () => ask(stream)));
    expect(replies.map((reply) => ticket.safeParse(reply).success)).toEqual(Array(REPLIES).fill(true));
  });
});

test("a schema that cannot be enforced is a 400 that names the keyword, before any of a stream", async () => {
  const response_format = {
    type: "json_schema",
    json_schema: { name: "even", schema: { type: "integer", multipleOf: 2 } },
  };
  const refusal = openai().chat.completions.create({ ...request, response_format, stream: true });
  await expect(refusal).rejects.toMatchObject({ status: 400, message: expect.stringContaining("multipleOf") });
});

test("the model continues a reply, and lists its likeliest tokens", async () => {
  const messages = [
    { role: "user", content: "Count to five." },
    { role: "assistant", content: "One, two, three," },
  ];
  const settings = { temperature: 0, max_tokens: 1, continue_final_message: true, logprobs: true, top_logprobs: 3 };
  const [{ message, logprobs }] = (await openai().chat.completions.create({ ...request, messages, ...settings }))
    .choices;
  const [{ top_logprobs: tops, ...sampled }] = logprobs.content;
  expect([message.content, tops.length, tops[0].token]).toEqual([" four", 3, sampled.token]);
});
