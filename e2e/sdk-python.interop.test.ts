import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { checkScenario, documentedClients, QUESTION, SCENARIOS } from "./sdk-scenarios.js";
import { python } from "./support/needs.js";

const interpreter = python("AGL_TEST_PYTHON", "openai");
const client = fileURLToPath(new URL("sdk-client.py", import.meta.url));
const APIS = ["Chat completions", "Responses"];

describe.runIf(interpreter).each(APIS)("Python's openai through %s", (api) => {
  test.each(Object.keys(SCENARIOS))("%s: one record a call, with the same ids streamed or not", (name) =>
    checkScenario(name, api, async ({ baseURL, apiKey }, stream) => {
      const env = { ...process.env, OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: apiKey, NO_PROXY: "127.0.0.1" };
      const job = JSON.stringify([api, name, stream, QUESTION]);
      return JSON.parse((await promisify(execFile)(interpreter, [client, job], { env })).stdout);
    }),
  );
});

test("the manual's table has these rows", () => {
  const documented = documentedClients().filter(([sdk]) => sdk.includes("Python"));
  expect(documented).toEqual(APIS.map((api) => ["openai (Python)", api]));
});
