import { serveModel } from "@agl/gateway";
import OpenAI from "openai";
import { onTestFinished, vi } from "vitest";
import { tinyTokenizer } from "../../tokenizer/test/tiny-model.js";
import { scriptedSampler } from "./scripted-sampler.js";

const tokenizer = await tinyTokenizer();
export const saying = (script) => scriptedSampler(tokenizer, typeof script === "string" ? () => script : script);

/** A server that lasts for one test. Its `client` and `send` have the token, if there is one. */
export async function serving(model, options = {}, serve = serveModel) {
  const log = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const server = await serve(model, { log, ...options });
  onTestFinished(() => server.close());
  const apiKey = options.token ?? "none";

  async function send(route, body = undefined, headers = {}) {
    const [method, path] = route.split(" ");
    const response = await fetch(server.url + path, {
      method,
      headers: { authorization: `Bearer ${apiKey}`, ...headers },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get("content-type") === "application/json";
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      body: isJson ? JSON.parse(text) : text,
    };
  }
  return { server, log, send, client: new OpenAI({ baseURL: `${server.url}/v1`, apiKey, maxRetries: 0 }) };
}
