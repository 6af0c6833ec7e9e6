import { z } from "zod";
import { jsonObjectSchema, jsonSchema } from "./json.js";

const llmResourceSchema = z.object({
  /** A `proxy_llm` is a gateway: a runner binds it to an attempt, which makes it an `llm`. */
  resourceType: z.enum(["llm", "proxy_llm"]),
  endpoint: z.string(),
  model: z.string(),
  apiKey: z.string().nullable().optional(),
  samplingParameters: jsonObjectSchema.optional(),
});
export type LlmResource = z.output<typeof llmResourceSchema>;

export function isLlmResource(resource: unknown): resource is LlmResource {
  return llmResourceSchema.safeParse(resource).success;
}

export const resourcesSchema = z.record(z.string(), jsonSchema);
/** What an algorithm hands to agents, by name: a prompt as a string, an `LlmResource`, or any other JSON. */
export type Resources = z.output<typeof resourcesSchema>;

export interface ResourcesRecord {
  id: string;
  /** From 1; rises each time the id is written again. */
  version: number;
  createTime: number;
  updateTime: number;
  resources: Resources;
}
