import { serveModel } from "@agl/gateway";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { scriptedSampler } from "../packages/gateway/test/scripted-sampler.js";
import { tinyTokenizer } from "../packages/tokenizer/test/tiny-model.js";
import { CLIENTS } from "./sdk-clients.js";
import { checkScenario, documentedClients, SCENARIOS, script } from "./sdk-scenarios.js";

// An SDK that wants anything but the gateway fails here, and does not reach it.
const { fetch } = globalThis;
vi.stubGlobal("fetch", async (target, options) => {
  expect(new URL(target.url ?? target).hostname).toBe("127.0.0.1");
  return fetch(target, options);
});

describe.each(CLIENTS)("%s through %s", (_, api, client) => {
  test.each(Object.keys(SCENARIOS))("%s: one record a call, with the same ids streamed or not", (name) =>
    checkScenario(name, api, (llm, stream) => client(llm, stream)[name]()),
  );

  test("gives the same results from the live stream of a served model", async () => {
    const server = await serveModel(scriptedSampler(await tinyTokenizer(), script));
    onTestFinished(() => server.close());
    const scenarios = client({ baseURL: `${server.url}/v1`, apiKey: "none", model: "scripted" }, true);
    for (const [name, { result }] of Object.entries(SCENARIOS)) expect(await scenarios[name]()).toEqual(result);
  });
});

test("the manual's table is this matrix", () => {
  const documented = documentedClients().filter(([sdk]) => !sdk.includes("Python"));
  expect(documented).toEqual(CLIENTS.map(([sdk, api]) => [sdk, api]));
});
