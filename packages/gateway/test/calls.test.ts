import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { startGateway } from "@agl/gateway";
import { memoryStore } from "@agl/store-memory";
import { bigramPolicy } from "@agl/testing";
import { AglError } from "@agl/types";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ask, heldScript, setUp } from "./harness.js";

describe("the record", () => {
  test("holds the exact ids, and is stored before the answer", async () => {
    const store = memoryStore();
    const slow = {
      ...store,
      appendSpans: (spans) => new Promise((r) => setTimeout(r, 50, spans)).then(store.appendSpans),
    };
    const onCall = vi.fn();
    const { client, calls, tokenizer, ref } = await setUp({ script: () => "the", store: slow, onCall });
    const reply = await client.chat.completions.create(ask());
    const prompt = tokenizer.encode("<|start|>user\nHi<|end|>\n<|start|>assistant\n");
    expect(await calls()).toEqual([
      {
        id: reply.id,
        agent: null,
        outcome: "ok",
        request: { messages: ask().messages },
        reply: { role: "assistant", content: "the" },
        sampling: { temperature: 1, maxTokens: 1024 },
        prompt,
        sample: expect.objectContaining({ tokens: [116, 104, 101, 257], finish: "end" }),
        usage: { promptTokens: prompt.length, completionTokens: 4 },
      },
    ]);
    expect(onCall.mock.calls).toMatchObject([[{ id: reply.id }, { id: ref.rolloutId }]]);
  });

  test("a call that cannot be stored is not answered", async () => {
    const full = {
      ...memoryStore(),
      appendSpans: () => Promise.reject(new AglError("AGL_STORAGE", "The disk is full.")),
    };
    const { client, log } = await setUp({ store: full });
    await expect(client.chat.completions.create(ask())).rejects.toMatchObject({ status: 500, code: "AGL_STORAGE" });
    expect(log.warn).toHaveBeenCalledWith(expect.stringContaining("The disk is full."));
  });

  test("a sampler's failure is stored", async () => {
    const { client, calls } = await setUp({ script: () => Promise.reject(new AglError("AGL_UNAVAILABLE", "Gone.")) });
    await expect(client.chat.completions.create(ask())).rejects.toMatchObject({ status: 503 });
    expect(await calls()).toMatchObject([{ outcome: "error", error: { code: "AGL_UNAVAILABLE" }, sample: null }]);
  });

  test("keeps a request and its rewrite apart, even one made in place", async () => {
    const intercept = async (chat, rollout) => {
      if (rollout.input) chat.messages[0].content += rollout.input;
      return chat;
    };
    const plain = await setUp({ intercept, script: (prompt) => String(prompt.includes("tip")) });
    const tipped = await plain.begin({ input: " tip" });
    for (const { client } of [plain, tipped]) await client.chat.completions.create(ask());
    expect((await plain.calls())[0]).not.toHaveProperty("sent");
    expect(await tipped.calls()).toMatchObject([
      {
        request: { messages: [{ content: "Hi" }] },
        sent: { messages: [{ content: "Hi tip" }] },
        reply: { content: "true" },
      },
    ]);
  });

  test("warns once when an attempt asks for two models", async () => {
    const { client, log } = await setUp();
    for (const model of ["small", "small", "judge", "third"])
      await client.chat.completions.create(ask("Hi", { model }));
    expect(log.warn.mock.calls).toEqual([[expect.stringContaining("small and judge")]]);
  });
});

describe("sampling", () => {
  test("the rollout's settings override the agent's", async () => {
    const script = vi.fn(() => "Hello");
    const { client, calls } = await setUp({ script, sampling: { temperature: 1, topP: 1, maxTokens: undefined } });
    await client.chat.completions.create(ask("Hi", { temperature: 0, top_p: 0.5, max_tokens: 9, seed: 4 }));
    const applied = { temperature: 1, topP: 1, maxTokens: 9, seed: 4 };
    expect(script.mock.calls[0][1]).toMatchObject(applied);
    expect((await calls())[0].sampling).toEqual(applied);
  });

  test("replies depend on the rollout's seed, and not on its id or the order of parallel calls", async () => {
    const { begin } = await setUp({ model: await bigramPolicy().open({ seed: 0, log: console }) });
    async function replies(seed, questions) {
      const { client } = await begin({ sampling: { seed } });
      const all = [];
      for (const question of questions) {
        const reply = await client.chat.completions.create(ask(question, { max_tokens: 8, seed: 1 }));
        all.push(reply.choices[0].message.content);
      }
      return all;
    }
    const [a, b, again] = await replies(7, ["a", "b", "a"]);
    expect(again).not.toBe(a);
    expect(await replies(7, ["b", "a", "a"])).toEqual([b, a, again]);
    expect(await replies(8, ["a"])).not.toEqual([a]);
  });

  test("a reply is capped by the context, and a prompt that fills it is a stored error", async () => {
    const { client, calls, post } = await setUp({ contextLength: 40, script: () => "x".repeat(99) });
    const reply = await client.chat.completions.create(ask());
    expect(reply).toMatchObject({ choices: [{ finish_reason: "length" }], usage: { total_tokens: 40 } });

    const refusal = { status: 400, code: "context_length_exceeded", type: "invalid_request_error" };
    await expect(client.chat.completions.create(ask("y".repeat(40), { stream: true }))).rejects.toMatchObject(refusal);
    expect(await post("/messages", ask("y".repeat(1e5)))).toMatchObject({
      status: 400,
      body: { type: "error", error: { type: "invalid_request_error", message: expect.stringContaining("characters") } },
    });
    expect((await calls()).map((call) => call.error?.code)).toEqual([
      undefined,
      ...Array(2).fill("AGL_CONTEXT_LENGTH"),
    ]);
  });
});

describe("a pending call", () => {
  test.each([
    ["the client hangs up", ({ hangUp }) => hangUp.abort()],
    ["its rollout is released", ({ gateway, ref }) => gateway.release(ref.rolloutId)],
    ["the gateway closes", ({ gateway }) => gateway.close()],
  ])("is aborted and stored as abandoned when %s", async (_, stop) => {
    const { script, asked } = heldScript();
    const { client, calls, ...parts } = await setUp({ script });
    const hangUp = new AbortController();
    const failure = client.chat.completions.create(ask(), { signal: hangUp.signal }).catch((error) => error);
    const { signal } = await asked;
    await stop({ ...parts, hangUp });
    expect(await failure).toBeInstanceOf(Error);
    await expect.poll(calls).toMatchObject([{ outcome: "abandoned", sample: null }]);
    expect(signal.aborted).toBe(true);
  });

  /** Holds a request for 400 s on a fake clock. Node's fetch would keep to the real one, so this uses `http`. */
  async function hold(body) {
    const { script, asked, say } = heldScript();
    const { llm } = await setUp({ script });
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval"] });
    onTestFinished(() => vi.useRealTimers());
    const headers = { authorization: `Bearer ${llm.apiKey}` };
    const sent = request(`${llm.baseURL}/chat/completions`, { method: "POST", headers }).end(JSON.stringify(body));
    await asked;
    vi.advanceTimersByTime(299_000);
    const [response] = await once(sent, "response");
    const early = String(await once(response, "data"));
    vi.advanceTimersByTime(101_000);
    const later = String(await once(response, "data"));
    return { response: response.pause(), filler: early + later, say };
  }

  test("gets headers and then blanks before Node's fetch would give up", async () => {
    const { response, filler, say } = await hold(ask());
    expect(filler).toMatch(/^ {2,}$/);
    say("Late");
    expect(JSON.parse(await text(response)).choices[0].message.content).toBe("Late");
  });

  test("gets comments if it is a stream", async () => {
    const { response, filler, say } = await hold(ask("Hi", { stream: true }));
    expect(filler).toMatch(/^(: waiting\n\n){2,}$/);
    say("Late");
    expect(await text(response)).toMatch(/"content":"Late".*data: \[DONE\]\n\n$/s);
  });

  test("that fails after its headers loses its connection, and is not an empty success", async () => {
    const { response, say } = await hold(ask());
    say(Promise.reject(new Error("Out of memory")));
    await expect(text(response)).rejects.toMatchObject({ code: "ECONNRESET" });
  });
});

test("a misspelt option and a busy port are explained", async () => {
  const { gateway, store, log } = await setUp();
  const options = { store, log, model: { baseURL: gateway.url, model: "m" } };
  await expect(startGateway({ ...options, publicURL: "" })).rejects.toThrow("Did you mean `publicUrl`?");
  await expect(startGateway({ ...options, port: Number(new URL(gateway.url).port) })).rejects.toThrow("is in use");
});
