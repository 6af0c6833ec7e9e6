// Each SDK as its users would call it. Only the base URL and the key are set, and tracing is off.
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod";
import { zodOutputFormat } from "@anthropic-ai/sdk/helpers/zod";
import { tool as langchainTool } from "@langchain/core/tools";
import { ChatOpenAI } from "@langchain/openai";
import * as agents from "@openai/agents";
import * as ai from "ai";
import OpenAI from "openai";
import { zodFunction, zodResponseFormat, zodResponsesFunction, zodTextFormat } from "openai/helpers/zod";
import { z } from "zod";
import { QUESTION } from "./sdk-scenarios.js";

process.env.LANGSMITH_TRACING = "false";
process.env.LANGCHAIN_TRACING_V2 = "false";
agents.setTracingDisabled(true);
agents.setTraceProcessors([]);

const about = { name: "add", description: "Adds two numbers." };
const terms = z.object({ a: z.number(), b: z.number() });
const add = ({ a, b }) => String(a + b);
const total = z.object({ total: z.number() });
const asked = () => [{ role: "user", content: QUESTION }];

async function all(stream) {
  const chunks = [];
  for await (const chunk of await stream) chunks.push(chunk);
  return chunks;
}

function openaiChat({ baseURL, apiKey, model }, stream) {
  const { completions } = new OpenAI({ baseURL, apiKey }).chat;
  const request = { model, messages: asked() };
  const send = async (body) =>
    (await (stream ? completions.stream(body).finalChatCompletion() : completions.parse(body))).choices[0].message;
  const tools = [zodFunction({ ...about, parameters: terms, function: add })];
  return {
    text: async () => (await send(request)).content,
    tools: () => completions.runTools({ ...request, tools, stream }).finalContent(),
    schema: async () => (await send({ ...request, response_format: zodResponseFormat(total, "total") })).parsed,
  };
}

function openaiResponses({ baseURL, apiKey, model }, stream) {
  const { responses } = new OpenAI({ baseURL, apiKey });
  const send = (body) =>
    stream ? responses.stream({ model, ...body }).finalResponse() : responses.parse({ model, ...body });
  return {
    text: async () => (await send({ input: QUESTION })).output_text,
    async tools() {
      const tools = [zodResponsesFunction({ ...about, parameters: terms })];
      const { id, output } = await send({ input: QUESTION, tools });
      const input = output
        .filter(({ type }) => type === "function_call")
        .map((call) => ({ type: "function_call_output", call_id: call.call_id, output: add(call.parsed_arguments) }));
      return (await send({ input, tools, previous_response_id: id })).output_text;
    },
    schema: async () =>
      (await send({ input: QUESTION, text: { format: zodTextFormat(total, "total") } })).output_parsed,
  };
}

function anthropic({ baseURL, apiKey, model }, stream) {
  const { messages, beta } = new Anthropic({ baseURL, apiKey });
  const request = { model, max_tokens: 1024, messages: asked() };
  const send = (body) => (stream ? messages.stream(body).finalMessage() : messages.parse(body));
  const tools = [betaZodTool({ ...about, inputSchema: terms, run: add })];
  return {
    text: async () => (await send(request)).content[0].text,
    tools: async () => (await beta.messages.toolRunner({ ...request, tools, stream })).content[0].text,
    schema: async () => (await send({ ...request, output_config: { format: zodOutputFormat(total) } })).parsed_output,
  };
}

const aiSdk = (choose) => (llm, stream) => {
  const model = choose(createOpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey }))(llm.model);
  const run = async (options) => (stream ? ai.streamText : ai.generateText)({ model, prompt: QUESTION, ...options });
  const tools = { add: ai.tool({ description: about.description, inputSchema: terms, execute: add }) };
  return {
    text: async () => (await run()).text,
    tools: async () => (await run({ tools, stopWhen: ai.stepCountIs(3) })).text,
    schema: async () => (await run({ output: ai.Output.object({ schema: total }) })).output,
  };
};

const langchain = (options) => (llm, stream) => {
  const { baseURL, apiKey, model } = llm;
  const chat = new ChatOpenAI({ model, apiKey, configuration: { baseURL }, ...options });
  const send = async (runnable, input) =>
    stream ? (await all(runnable.stream(input))).reduce((whole, chunk) => whole.concat(chunk)) : runnable.invoke(input);
  return {
    text: async () => (await send(chat, QUESTION)).text,
    async tools() {
      const adder = langchainTool(add, { ...about, schema: terms });
      const bound = chat.bindTools([adder]);
      const reply = await send(bound, asked());
      const results = await Promise.all(reply.tool_calls.map((call) => adder.invoke(call)));
      return (await send(bound, [...asked(), reply, ...results])).text;
    },
    async schema() {
      const structured = chat.withStructuredOutput(total);
      return stream ? (await all(structured.stream(QUESTION))).at(-1) : structured.invoke(QUESTION);
    },
  };
};

const openaiAgents = (options) => (llm, stream) => {
  const modelProvider = new agents.OpenAIProvider({ baseURL: llm.baseURL, apiKey: llm.apiKey, ...options });
  async function run(settings) {
    const agent = new agents.Agent({ name: "Adder", ...settings });
    const result = await new agents.Runner({ modelProvider, tracingDisabled: true }).run(agent, QUESTION, { stream });
    if (stream) await all(result);
    return result.finalOutput;
  }
  return {
    text: () => run(),
    tools: () => run({ tools: [agents.tool({ ...about, parameters: terms, execute: add })] }),
    schema: () => run({ outputType: total }),
  };
};

export const CLIENTS = [
  ["openai", "Chat completions", openaiChat],
  ["openai", "Responses", openaiResponses],
  ["@anthropic-ai/sdk", "Messages", anthropic],
  ["ai", "Responses", aiSdk((openai) => openai)],
  ["ai", "Chat completions", aiSdk((openai) => openai.chat)],
  ["@langchain/openai", "Chat completions", langchain()],
  ["@langchain/openai", "Responses", langchain({ useResponsesApi: true })],
  ["@openai/agents", "Responses", openaiAgents()],
  ["@openai/agents", "Chat completions", openaiAgents({ useResponses: false })],
];
