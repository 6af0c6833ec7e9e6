import type { z } from "zod";
import type { JsonObject } from "./json.js";
import { mergeOptions, parseOptions } from "./options.js";
import { recordable } from "./secrets.js";

/** What policies and algorithms have in common. */
export interface Plugin {
  readonly name: string;
  /** Recorded in `run.json`. */
  readonly options?: JsonObject;
  /** A copy with some options changed, which is how `--set` reaches them. */
  with?(overrides: JsonObject): this;
}

/** Not `Required<Plugin>`, which would fix `this` as a bare `Plugin`. */
interface DefinedPlugin extends Plugin {
  readonly options: JsonObject;
  with(overrides: JsonObject): this;
}

/** Builds a plugin from checked options, and gives it `options` and `with`. */
export function definePlugin<Schema extends z.ZodType, Body extends object>(
  name: string,
  schema: Schema,
  input: z.input<Schema>,
  build: (options: z.output<Schema>) => Body,
): Body & DefinedPlugin {
  const options = parseOptions(`${name}()`, schema, input);
  return {
    ...build(options),
    name,
    options: recordable(options).kept,
    with: (overrides: JsonObject) => definePlugin(name, schema, mergeOptions(input, overrides) as typeof input, build),
  } as Body & DefinedPlugin;
}
