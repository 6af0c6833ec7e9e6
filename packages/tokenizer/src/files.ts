import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { AglError, isObject } from "@agl/types";
import { z } from "zod";

/** What `loadTokenizer` reads from a model's folder. Only the first must exist. */
export const TOKENIZER_FILES = [
  "tokenizer.json",
  "tokenizer_config.json",
  "generation_config.json",
  "chat_template.jinja",
] as const;

const tokenSchema = z.union([z.string(), z.object({ content: z.string() }).transform(({ content }) => content)]);
const namedTemplatesSchema = z
  .array(z.object({ name: z.string(), template: z.string() }))
  .transform((templates) => templates.find(({ name }) => name === "default")?.template);

const configSchema = z.looseObject({
  bos_token: tokenSchema.nullish(),
  eos_token: tokenSchema.nullish(),
  chat_template: z.union([z.string(), namedTemplatesSchema]).nullish(),
});
const generationSchema = z.object({ eos_token_id: z.union([z.int(), z.array(z.int())]).nullish() });

export interface TokenizerFiles {
  definition: object;
  config: z.output<typeof configSchema>;
  template: string | undefined;
  endTokenIds: number[];
}

export async function readTokenizerFiles(dir: string): Promise<TokenizerFiles> {
  const [definition, config, generation, template] = await Promise.all([
    readJson(join(dir, "tokenizer.json"), z.custom<object>(isObject, "expected an object")),
    readJson(join(dir, "tokenizer_config.json"), configSchema),
    readJson(join(dir, "generation_config.json"), generationSchema),
    readIfPresent(join(dir, "chat_template.jinja")),
  ]);
  if (!definition) {
    const remedy = "Use a model with a fast tokenizer, or write the file with `save_pretrained` in transformers.";
    throw new AglError("AGL_NOT_FOUND", `${dir} has no tokenizer.json. ${remedy}`);
  }
  return {
    definition,
    config: config ?? {},
    // Python's Jinja reads every kind of line break as \n, and the JavaScript one does not.
    template: (template ?? config?.chat_template)?.replace(/\r\n?/g, "\n"),
    endTokenIds: [generation?.eos_token_id ?? []].flat(),
  };
}

async function readJson<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
  const text = await readIfPresent(path);
  if (text === undefined) return undefined;
  try {
    return schema.parse(JSON.parse(text));
  } catch (cause) {
    const reason = cause instanceof z.ZodError ? z.prettifyError(cause) : (cause as Error).message;
    throw new AglError("AGL_INVALID_INPUT", `${path} is damaged (${reason}). Download it again.`, { cause });
  }
}

async function readIfPresent(path: string): Promise<string | undefined> {
  try {
    return new TextDecoder().decode(await readFile(path));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}
