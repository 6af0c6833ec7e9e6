// What a request says that its reply must be, in OpenAI's spelling and in vLLM's.
import { AglError, type Chat, type JsonObject, jsonObjectSchema, type SampleRequest } from "@agl/types";
import { parseJson } from "@agl/utils";
import { z } from "zod";
import { unset } from "./api.js";
import { ANY, any, type Fields, only } from "./known-fields.js";

type Shape = NonNullable<SampleRequest["constraint"]>;

/** The schema that stands for "any JSON object". */
export const ANY_OBJECT: JsonObject = { type: "object" };

/** A format's description tells the model what to write, so it is shown with the schema. */
export function describedSchema({ schema, description }: { schema: JsonObject; description?: string }): JsonObject {
  return description ? { description, ...schema } : schema;
}

const responseFormatSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text") }).transform(() => undefined),
  z.object({ type: z.literal("json_object") }).transform(() => ANY_OBJECT),
  z
    .object({
      type: z.literal("json_schema"),
      json_schema: z.object({ schema: jsonObjectSchema.default(ANY_OBJECT), description: unset(z.string()) }),
    })
    .transform((format) => describedSchema(format.json_schema)),
]);

const structuredOutputsSchema = z
  .object({
    json: unset(
      z.preprocess((json) => (typeof json === "string" ? (parseJson(json) ?? json) : json), jsonObjectSchema),
    ),
    json_object: unset(z.boolean()),
    choice: unset(z.array(z.string()).min(1)),
    regex: unset(z.string()),
    grammar: unset(z.string()),
  })
  .transform(({ json_object: isAnyObject, ...others }) => {
    const given = Object.entries(others).filter(([, value]) => value !== undefined);
    return [
      ...given.map(([name, value]) => ({ [name]: value }) as Shape),
      ...(isAnyObject ? [{ json: ANY_OBJECT }] : []),
    ];
  })
  .refine((shapes) => shapes.length < 2, "expected one of `json`, `json_object`, `choice`, `regex` and `grammar`")
  .transform(([shape]) => shape);

export const responseFormatField = { response_format: unset(responseFormatSchema) };
export const RESPONSE_FORMAT: Fields = {
  response_format: { type: ANY, json_schema: any("name", "description", "schema", "strict") },
};

/** vLLM's extension, which every API takes. */
export const structuredField = { structured_outputs: unset(structuredOutputsSchema) };
export const STRUCTURED: Fields = {
  structured_outputs: {
    ...any("json", "json_object", "choice", "regex", "grammar"),
    disable_any_whitespace: only(false),
    disable_additional_properties: only(false),
  },
};

/** Takes the schema that a request gives in its API's own way, and its `structured_outputs`. */
export function replyShape(schema: JsonObject | undefined, structured: Shape | undefined): Shape | undefined {
  if (schema && structured) {
    const problem = "The request has both a response format and `structured_outputs`.";
    throw new AglError("AGL_INVALID_INPUT", `${problem} Leave one of them out.`);
  }
  return schema ? { json: schema } : structured;
}

/** The same, as the fields of a chat. */
export function chatShape(...given: Parameters<typeof replyShape>): Pick<Chat, "responseSchema" | "constraint"> {
  const shape = replyShape(...given);
  return shape && "json" in shape ? { responseSchema: shape.json } : { constraint: shape };
}
