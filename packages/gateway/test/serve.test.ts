import { get } from "node:http";
import fc from "fast-check";
import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";
import { tinyTokenizer } from "../../tokenizer/test/tiny-model.js";
import { serveModel } from "../src/index.js";
import { scriptedSampler, toolCall } from "./scripted-sampler.js";

const tokenizer = await tinyTokenizer();
const messages = [{ role: "user", content: "Go." }];

async function serve(sampler, options = {}) {
  const server = await serveModel(sampler, options);
  onTestFinished(() => server.close());
  return { url: server.url, client: new OpenAI({ baseURL: `${server.url}/v1`, apiKey: "key", maxRetries: 0 }) };
}

test.each([
  ["/chat/completions", { messages }],
  ["/completions", { prompt: "Go." }],
  ["/responses", { input: "Go." }],
  ["/messages", { messages, max_tokens: 9 }],
])("%s sends a token before the next is sampled, and a reader who leaves stops the sampler", async (path, request) => {
  let onAbort = () => {};
  const aborted = new Promise((resolve) => {
    onAbort = resolve;
  });
  const sample = ({ onToken, signal }) => {
    onToken(tokenizer.encode("Z")[0], "Z");
    signal.addEventListener("abort", onAbort);
    return aborted.then(() => Promise.reject(signal.reason));
  };
  const { url } = await serve({ ...scriptedSampler(tokenizer, () => ""), sample });
  const response = await fetch(`${url}/v1${path}`, {
    method: "POST",
    body: JSON.stringify({ ...request, stream: true }),
  });
  let body = "";
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    body += chunk;
    if (body.includes('"Z"')) break;
  }
  expect(response.headers.get("content-type")).toBe("text/event-stream");
  expect(body).toContain('"Z"');
  await aborted;
});

test("a live stream adds up to the plain reply, whatever the model writes", async () => {
  let reply = "";
  const { client } = await serve(scriptedSampler(tokenizer, () => reply));
  const parts = [
    "word",
    " ",
    "\n",
    "😀é",
    "EN",
    "END",
    "<",
    "<tool_call>",
    "{",
    "<think>",
    toolCall("look", { at: 1 }),
  ];
  const tools = [{ type: "function", function: { name: "look" } }];
  const requests = fc.record(
    { tools: fc.constant(tools), stop: fc.constant(["END"]), max_tokens: fc.integer({ min: 1, max: 40 }) },
    { requiredKeys: [] },
  );
  const essence = ({ choices: [{ message, finish_reason }] }) => [
    message.content || "",
    message.tool_calls?.map((call) => call.function.arguments) ?? [],
    finish_reason,
  ];
  const property = fc.asyncProperty(
    fc.array(fc.constantFrom(...parts), { maxLength: 6 }),
    requests,
    async (chosen, rest) => {
      reply = chosen.join("");
      const request = { model: "any", messages, ...rest };
      const streamed = await client.chat.completions.stream(request).finalChatCompletion();
      expect(essence(streamed)).toEqual(essence(await client.chat.completions.create(request)));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test("asks for its token, and without one answers no other site or host name", async () => {
  const sampler = scriptedSampler(tokenizer, () => "Hi");
  const [open, locked] = [await serve(sampler), await serve(sampler, { token: "key" })];
  const status = (url, headers = {}) =>
    new Promise((resolve) => get(url, { headers }, (reply) => resolve(reply.resume().statusCode)));
  expect((await locked.client.models.list()).data[0].id).toBe("scripted");
  expect(await status(`${locked.url}/t/key/v1/models`)).toBe(200);
  expect(await status(`${locked.url}/v1/models`)).toBe(401);
  expect(await status(`${open.url}/v1/models`)).toBe(200);
  expect(await status(`${open.url}/v1/models`, { origin: "https://site.example" })).toBe(401);
  expect(await status(`${open.url}/v1/models`, { host: "site.example" })).toBe(401);
  await expect(serveModel(sampler, { host: "0.0.0.0" })).rejects.toThrow(/Set a token/);
});
