import type { Config } from "@agl/core";
import { AglError, isObject, type Json, type JsonObject, type Plugin } from "@agl/types";
import { mergeOptions, rememberSecrets } from "@agl/types/internal";

export interface OverrideFlags {
  set?: string[];
  seed?: number;
}

/** `--set a.b=1 --seed 2` as `{ a: { b: 1 }, seed: 2 }`, over `base`. A value is JSON if it can be, and else text. */
export function parseOverrides({ set = [], seed }: OverrideFlags, base: JsonObject = {}): JsonObject {
  const changes = set.map((setting) => {
    const [, path, text] = setting.match(/^([\w-]+(?:\.[\w-]+)*)=(.*)$/s) ?? [];
    if (path === undefined || text === undefined) {
      throw new AglError("AGL_INVALID_OPTION", "--set takes key=value, as in --set algorithm.steps=3.");
    }
    return path.split(".").reduceRight((value, key) => ({ [key]: value }), parseValue(text));
  });
  for (const change of changes) rememberSecrets(change as JsonObject);
  return [...changes, seed === undefined ? {} : { seed }].reduce<unknown>(mergeOptions, base) as JsonObject;
}

function parseValue(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export function applyOverrides(config: Config, overrides: JsonObject): Config {
  const changed = Object.entries(overrides).map(([key, change]) => {
    const current: unknown = config[key as keyof Config];
    if (key === "llm" && isObject(change) && typeof change.baseURL === "string") {
      return [key, { ...config.llm, apiKey: keyFor(change.baseURL, config.llm), ...change }];
    }
    if (key !== "policy" && key !== "algorithm") return [key, mergeOptions(current, change)];
    const plugin = current as Plugin | undefined;
    if (plugin?.with && isObject(change)) return [key, plugin.with(change)];
    const reason = plugin?.with
      ? `it takes one option at a time, as in --set ${key}.name=value`
      : "it has no options to set";
    throw new AglError("AGL_INVALID_OPTION", `--set cannot change \`${key}\`: ${reason}. Edit the config file.`);
  });
  return { ...config, ...Object.fromEntries(changed) };
}

/** The key for an endpoint that the command line names. A key goes only to the server that it was given for. */
export function keyFor(url: string, configured: Config["llm"]): string | undefined {
  const { AGL_LLM_API_KEY, OPENAI_API_KEY, OPENAI_BASE_URL } = process.env;
  const isAt = (other = "") =>
    URL.canParse(url) && URL.canParse(other) && new URL(url).origin === new URL(other).origin;
  if (configured?.apiKey && isAt(configured.baseURL)) return configured.apiKey;
  return AGL_LLM_API_KEY || (isAt(OPENAI_BASE_URL || "https://api.openai.com") ? OPENAI_API_KEY : undefined);
}
