import { memoryStore } from "@agl/store-memory";
import { onTestFinished, vi } from "vitest";
import { serveStore } from "../src/index.js";

/** A served store that ends with its test. `send` posts when it is given a body, as JSON unless it is text or bytes. */
export async function serving({ store = memoryStore(), ...options } = {}) {
  const log = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const { url, close } = await serveStore(store, { log, ...options });
  onTestFinished(() => close().then(store.close));

  async function send(path, body, headers) {
    const isRaw = body === undefined || typeof body === "string" || body instanceof Uint8Array;
    const response = await fetch(url + path, {
      method: body === undefined ? "GET" : "POST",
      headers: { "content-type": "application/json", ...headers },
      body: isRaw ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get("content-type") === "application/json";
    return { status: response.status, body: isJson ? JSON.parse(text) : text };
  }
  return { store, url, close, log, send };
}

export async function startAttempt(store, id = "a") {
  const [{ attempt }] = await store.enqueue([{ id, input: 0, start: {} }]);
  return attempt;
}
