import { describe, expect, test, vi } from "vitest";
import { CLIENTS } from "./sdk-clients.js";
import { checkScenario, documentedClients, SCENARIOS } from "./sdk-scenarios.js";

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
});

test("the manual's table is this matrix", () => {
  const documented = documentedClients().filter(([sdk]) => !sdk.includes("Python"));
  expect(documented).toEqual(CLIENTS.map(([sdk, api]) => [sdk, api]));
});
