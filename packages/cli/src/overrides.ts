import type { Config } from "@agl/core";
import { AglError, isObject, type Json, type JsonObject, type Plugin } from "@agl/types";
import { mergeOptions } from "@agl/types/internal";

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
