import { completeChat } from "@agl/utils/hosted";
import { listenNode } from "@agl/utils/http";
import { expect, onTestFinished, test } from "vitest";

const COMPLETION = JSON.stringify({ choices: [{ message: { content: "Red" }, finish_reason: "length" }] });

/** Asks a server that handles each try with the next of these. */
async function ask(apiKey, ...handlers) {
  const server = await listenNode((request, response) => handlers.shift()(response, request), {});
  onTestFinished(server.close);
  return completeChat({ baseURL: server.url, apiKey, model: "m" }, { messages: [] }, { signal: AbortSignal.any([]) });
}

test("a reply that breaks off is asked for again", async () => {
  const breakOff = (response) => response.write(COMPLETION.slice(0, 9), () => response.destroy());
  const reply = await ask("key", breakOff, (response) => response.end(COMPLETION));
  expect(reply).toEqual({ content: "Red", isCutOff: true });
});

test("without a key, no authorization is sent", async () => {
  const echo = (response, { headers }) => response.end(COMPLETION.replace("Red", headers.authorization ?? "none"));
  expect(await ask(undefined, echo)).toMatchObject({ content: "none" });
});

test.each([
  ["hunter", "hunter"],
  ["Zx9/Qm+4=Lp7", "Zx9%2FQm%2B4%3DLp7"],
])("the key %s is hidden where a server quotes it as %s", async (apiKey, quoted) => {
  const refuse = (response) => response.writeHead(400).end(`No ${quoted} here`);
  await expect(ask(apiKey, refuse)).rejects.toMatchObject({
    code: "AGL_UPSTREAM",
    message: expect.stringContaining("answered 400 (No [apiKey] here)."),
  });
});
