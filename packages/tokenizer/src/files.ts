import { join } from "node:path";
import { AglError, isObject } from "@agl/types";
import { readText } from "@agl/utils";
import { z } from "zod";

/** What `loadTokenizer` reads from a model's folder. Only the first must exist. */
export const TOKENIZER_FILES = [
  "tokenizer.json",
  "tokenizer_config.json",
  "generation_config.json",
  "chat_template.jinja",
] as const;

const tokenSchema = z.union([z.string(), z.object({ content: z.string() }).transform(({ content }) => content)]);
/** transformers takes the template named `tool_use` for a chat that has tools. */
const namedTemplatesSchema = z.array(z.object({ name: z.string(), template: z.string() })).transform((templates) => {
  const [plain, withTools] = ["default", "tool_use"].map(
    (wanted) => templates.find(({ name }) => name === wanted)?.template,
  );
  if (withTools === undefined) return plain;
  // Jinja drops the line break at the end of a template, and the one after a tag.
  const [first, second] = [withTools, plain ?? withTools].map((template) => template.replace(/\r?\n$/, ""));
  return `{% if tools %}\n${first}{% else %}\n${second}{% endif %}`;
});

const configSchema = z.looseObject({
  chat_template: z.union([z.string(), namedTemplatesSchema]).nullish(),
});
const generationSchema = z.object({ eos_token_id: z.union([z.int(), z.array(z.int())]).nullish() });

export interface TokenizerFiles {
  definition: object;
  config: z.output<typeof configSchema>;
  template: string | undefined;
  /** As it stands in the file, since a model whose template AGL cannot use may still be spoken to without it. */
  responseTemplate: unknown;
  /** The spellings of `bos_token` and the like, which templates use. */
  namedTokens: Record<string, string>;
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
    responseTemplate: config?.response_template ?? undefined,
    namedTokens: Object.fromEntries(
      Object.entries(config ?? {}).flatMap(([name, token]) => {
        const spelling = name.endsWith("_token") && tokenSchema.safeParse(token).data;
        return spelling ? [[name, spelling]] : [];
      }),
    ),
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
    return await readText(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}
