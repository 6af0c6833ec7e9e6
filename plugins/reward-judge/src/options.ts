import { jsonObjectSchema } from "@agl/types";
import { hostedModelSchema } from "@agl/utils/hosted";
import { z } from "zod";

export const optionsSchema = z.strictObject({
  rubric: z.string().trim().min(1, "say what a good rollout does").describe("What earns a score, in plain words."),
  llm: hostedModelSchema,
  parameters: jsonObjectSchema.default({}).describe("More fields for each request, such as `temperature`."),
  retries: z.int().min(0).max(10).default(2).describe("Further tries after a failed request, and after a bad reply."),
  timeoutSeconds: z.number().positive().max(3600).default(180).describe("For one verdict, its retries included."),
  concurrency: z.int().min(1).default(8).describe("Requests at once."),
});
export type Config = z.output<typeof optionsSchema>;
