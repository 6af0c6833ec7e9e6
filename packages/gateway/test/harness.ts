import { bindLlm, startGateway } from "@agl/gateway";
import { memoryStore } from "@agl/store-memory";
import { readCall } from "@agl/types";
import OpenAI from "openai";
import { onTestFinished, vi } from "vitest";
import { tinyTokenizer } from "../../tokenizer/test/tiny-model.js";
import { scriptedSampler } from "./scripted-sampler.js";

export const ask = (content = "Hi", rest = {}) => ({ model: "any", messages: [{ role: "user", content }], ...rest });

export const ADD = {
  name: "add",
  description: "Adds two numbers.",
  parameters: { type: "object", properties: { a: { type: "number" }, b: { type: "number" } }, required: ["a", "b"] },
};
export const tools = [{ type: "function", function: ADD }];

/** A gateway that lasts for one test, with one attempt begun. `begin` starts more. */
export async function setUp({ script = () => "Hello", tokenizer, contextLength, sampling, ...options } = {}) {
  const store = options.store ?? memoryStore();
  const log = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  tokenizer ??= await tinyTokenizer();
  const gateway = await startGateway({
    model: scriptedSampler(tokenizer, script, contextLength),
    ...options,
    store,
    log,
  });
  onTestFinished(async () => {
    await gateway.close();
    await store.close();
  });

  async function begin(request = {}) {
    const [{ id }] = await store.enqueue([{ input: null, ...request }]);
    const [{ attempt }] = await store.claim({ rolloutId: id });
    const ref = { rolloutId: id, attemptId: attempt.attemptId };
    const llm = bindLlm(gateway.resource, ref);
    return {
      ref,
      llm,
      client: new OpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey, maxRetries: 0 }),
      calls: async () => (await store.listSpans(id, { attemptId: ref.attemptId })).map(readCall).filter(Boolean),
      async post(route, body, headers = {}) {
        const response = await fetch(llm.baseURL + route, {
          method: "POST",
          headers: { authorization: `Bearer ${llm.apiKey}`, ...headers },
          body: typeof body === "string" ? body : JSON.stringify(body),
        });
        return { status: response.status, body: await response.json() };
      },
    };
  }

  return { gateway, store, log, tokenizer, begin, ...(await begin({ sampling })) };
}

/** Whether a call's prompt starts with all that an earlier call saw and sampled, which lets them train as one row. */
export function continues(call, earlier) {
  return [...earlier.prompt, ...earlier.sample.tokens].every((id, index) => call.prompt[index] === id);
}

/** A script that waits to be told what to say. `asked` resolves with the sampler's request. */
export function heldScript() {
  let say, arrived;
  const reply = new Promise((resolve) => {
    say = resolve;
  });
  const asked = new Promise((resolve) => {
    arrived = resolve;
  });
  const script = (_, request) => {
    arrived(request);
    return reply;
  };
  return { script, asked, say };
}
