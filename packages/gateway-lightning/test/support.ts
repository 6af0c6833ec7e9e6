import { EventEmitter } from "node:events";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { memoryStore } from "@agl/store-memory";
import { listenNode } from "@agl/utils/http";
import { onTestFinished } from "vitest";
import { serveLightningGateway } from "../src/index.js";

export const KEY = "the-key";
export const log = { debug() {}, info() {}, warn() {}, error() {} };

/** `call("POST /api/models", body)` gives the status, headers and parsed body. */
export const clientOf =
  (url, key = KEY) =>
  async (route, body, { signal = undefined, headers = {} } = {}) => {
    const [method, path] = route.split(" ");
    const response = await fetch(url + path, {
      method,
      headers: { authorization: `Bearer ${key}`, "content-type": "application/json", ...headers },
      body: typeof body === "string" ? body : JSON.stringify(body),
      signal,
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text ? JSON.parse(text) : undefined };
  };

export async function startGateway(options = {}) {
  const store = memoryStore();
  const { url, close } = await serveLightningGateway(store, { token: KEY, log, ...options });
  onTestFinished(async () => {
    await close();
    await store.close();
  });
  return { url, store, call: clientOf(url) };
}

export async function until(condition) {
  while (!(await condition())) await sleep(5);
}

export const idsOf = (text) => [...Buffer.from(text)];

/**
 * Answers as verl's vLLM servers do, with a token for each byte. Its reply names its `weights`. A prompt that starts
 * with "slow" waits for `release`, and `statuses` are used up before any request succeeds.
 */
export async function startModelServer() {
  const released = new EventEmitter().setMaxListeners(0);
  const model = { weights: 0, requests: [], statuses: [], waiting: 0 };
  const release = (...prompts) => {
    for (const prompt of prompts.length > 0 ? prompts : released.eventNames()) released.emit(prompt);
  };
  const { url, close } = await listenNode(async (request, response) => {
    const body = await json(request);
    model.requests.push({ path: request.url, headers: request.headers, body });
    const prompt = body.prompt ?? body.messages.at(-1).content;
    if (prompt.startsWith("slow")) {
      model.waiting++;
      await new Promise((resolve) => released.once(prompt, resolve));
      model.waiting--;
    }
    const status = model.statuses.shift() ?? 200;
    const answer = status === 200 ? completion(body, prompt, `w${model.weights}`) : { error: { message: "No." } };
    response.writeHead(status, { "content-type": "application/json", "retry-after": "0" }).end(JSON.stringify(answer));
  }, {});
  onTestFinished(close);
  return Object.assign(model, { release, endpoint: `${url}/v1` });
}

function completion({ messages, tools, logprobs, return_token_ids }, prompt, text) {
  const scores = idsOf(text).map((id) => -id / 100);
  const promptIds = return_token_ids && { prompt_token_ids: idsOf(prompt) };
  const ending = { index: 0, finish_reason: "stop", ...(return_token_ids && { token_ids: idsOf(text) }) };
  const head = {
    id: "r",
    created: 0,
    model: "m",
    usage: { prompt_tokens: prompt.length, completion_tokens: text.length },
  };
  if (!messages) {
    return {
      ...head,
      choices: [{ ...ending, ...promptIds, text, logprobs: logprobs ? { token_logprobs: scores } : null }],
    };
  }
  const tool_calls = tools?.map(({ function: { name } }) => ({
    id: name,
    type: "function",
    function: { name, arguments: "{}" },
  }));
  const content = scores.map((logprob) => ({ logprob }));
  const choice = {
    ...ending,
    message: { role: "assistant", content: text, tool_calls },
    logprobs: logprobs ? { content } : null,
  };
  return { ...head, ...promptIds, choices: [choice] };
}
