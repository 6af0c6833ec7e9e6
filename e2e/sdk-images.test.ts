// An image in a question and another in a tool's result, as each SDK's users would send them.
import { parseImage } from "@agl/utils";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { ChatOpenAI } from "@langchain/openai";
import * as agents from "@openai/agents";
import * as ai from "ai";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { z } from "zod";
import { continues, setUp } from "../packages/gateway/test/harness.js";
import { scriptedSampler, toolCall } from "../packages/gateway/test/scripted-sampler.js";
import { tinyTokenizer } from "../packages/tokenizer/test/tiny-model.js";
import { dataUrl, imagePart, PICTURES } from "./support/seeing.js";

process.env.LANGSMITH_TRACING = "false";
process.env.LANGCHAIN_TRACING_V2 = "false";
agents.setTracingDisabled(true);
agents.setTraceProcessors([]);

const { dark, light } = PICTURES;
const zoom = { name: "zoom", description: "Looks closer." };
const parameters = { type: "object", properties: {} };
const chatTools = [{ type: "function", function: { ...zoom, parameters } }];
const question = { type: "text", text: "What is this?" };

const CLIENTS = {
  async "openai's chat completions"({ model, ...server }) {
    const create = (messages) => new OpenAI(server).chat.completions.create({ model, messages, tools: chatTools });
    const asked = { role: "user", content: [imagePart(dataUrl(dark)), question] };
    const { message } = (await create([asked])).choices[0];
    const result = { role: "tool", tool_call_id: message.tool_calls[0].id, content: [imagePart(dataUrl(light))] };
    return (await create([asked, message, result])).choices[0].message.content;
  },

  async "openai's Responses"({ model, ...server }) {
    const tools = [{ type: "function", ...zoom, parameters }];
    const create = (request) => new OpenAI(server).responses.create({ model, tools, ...request });
    const image = (file) => ({ type: "input_image", image_url: dataUrl(file), detail: "auto" });
    const first = await create({
      input: [{ role: "user", content: [image(dark), { ...question, type: "input_text" }] }],
    });
    const result = { type: "function_call_output", call_id: first.output[0].call_id, output: [image(light)] };
    return (await create({ previous_response_id: first.id, input: [result] })).output_text;
  },

  async "@anthropic-ai/sdk"({ model, ...server }) {
    const tools = [{ ...zoom, input_schema: parameters }];
    const create = (messages) => new Anthropic(server).messages.create({ model, messages, tools, max_tokens: 200 });
    const image = (file) => ({
      type: "image",
      source: { type: "base64", media_type: "image/png", data: file.toString("base64") },
    });
    const asked = { role: "user", content: [image(dark), question] };
    const { role, content } = await create([asked]);
    const result = { type: "tool_result", tool_use_id: content[0].id, content: [image(light)] };
    return (await create([asked, { role, content }, { role: "user", content: [result] }])).content[0].text;
  },

  async ai({ model, ...server }) {
    const value = [{ type: "image-data", data: light.toString("base64"), mediaType: "image/png" }];
    const tool = { inputSchema: z.object({}), execute: () => "", toModelOutput: () => ({ type: "content", value }) };
    const { text } = await ai.generateText({
      model: createOpenAI(server)(model),
      messages: [{ role: "user", content: [{ type: "image", image: dark }, question] }],
      tools: { zoom: ai.tool(tool) },
      stopWhen: ai.stepCountIs(2),
    });
    return text;
  },

  async "@langchain/openai"({ model, apiKey, baseURL }) {
    const chat = new ChatOpenAI({ model, apiKey, configuration: { baseURL } }).bindTools(chatTools);
    const asked = { role: "user", content: [imagePart(dataUrl(dark)), question] };
    const reply = await chat.invoke([asked]);
    const result = { role: "tool", tool_call_id: reply.tool_calls[0].id, content: [imagePart(dataUrl(light))] };
    return (await chat.invoke([asked, reply, result])).text;
  },

  async "@openai/agents"({ model, ...server }) {
    const execute = () => ({ type: "image", image: { data: light, mediaType: "image/png" } });
    const tools = [agents.tool({ ...zoom, parameters: z.object({}), execute })];
    const content = [
      { type: "input_image", image: dataUrl(dark) },
      { ...question, type: "input_text" },
    ];
    const runner = new agents.Runner({ modelProvider: new agents.OpenAIProvider(server), tracingDisabled: true });
    return (await runner.run(new agents.Agent({ name: "looker", model, tools }), [{ role: "user", content }]))
      .finalOutput;
  },
};

test.each(Object.keys(CLIENTS))("%s sends both, and its two turns are one row", async (name) => {
  const tokenizer = await tinyTokenizer();
  const script = (_, { chat }) => (chat.messages.at(-1).role === "tool" ? "A wall" : toolCall("zoom", {}));
  const model = scriptedSampler(tokenizer, script);
  // The tiny model reads only text, so it is shown the start of each image's hash.
  const described = ({ images = [], ...message }) => ({
    ...message,
    content: images.map(({ hash }) => hash.slice(0, 4)).join("") + (message.content ?? ""),
  });
  model.encodeChat = async (chat, options) =>
    tokenizer.encodeChat({ ...chat, messages: chat.messages.map(described) }, options);
  const { llm, calls } = await setUp({ model });

  expect(await CLIENTS[name]({ baseURL: llm.baseURL, apiKey: llm.apiKey, model: llm.model })).toBe("A wall");
  const [first, second] = await calls();
  expect(second.request.messages).toMatchObject([
    { role: "user", content: question.text, images: [{ hash: parseImage(dark).hash, at: 0 }] },
    { role: "assistant" },
    { role: "tool", images: [{ hash: parseImage(light).hash }] },
  ]);
  expect(continues(second, first)).toBe(true);
});
