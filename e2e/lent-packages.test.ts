import { expect, test } from "vitest";
import { aglJson, project } from "./support/agl.js";

test("a config in a folder with nothing installed gets the default and named exports of what it is lent", async () => {
  const config = `
    import OpenAI, { APIError } from "openai";
    import z from "zod";
    export default {
      agent: () => new OpenAI({ apiKey: "none" }).apiKey === "none" && OpenAI.APIError === APIError,
      task: z.string(),
      val: ["one task"],
    };`;
  expect(await aglJson(project({ "agl.config.ts": config }), ["eval"])).toMatchObject({ mean: 1, missing: 0 });
});
