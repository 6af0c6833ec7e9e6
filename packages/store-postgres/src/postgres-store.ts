import { createStore } from "@agl/store-core";
import { parseOptions, type Store } from "@agl/types";
import { z } from "zod";
import { PostgresStorage } from "./storage.js";

const schemaName = z.string().regex(/^[a-z_][a-z\d_]{0,62}$/, "expected lower-case letters, digits and underscores");

const optionsSchema = z.strictObject({
  url: z.string().regex(/^postgres(ql)?:\/\//i, "expected a URL such as postgres://user@host/database"),
  schema: schemaName.optional().describe("Holds the tables. The default is the URL's `?schema=`, or else `agl`."),
  retrySeconds: z.number().min(0).default(60).describe("How long a call waits for a database that has gone away."),
});
export type PostgresStoreOptions = z.input<typeof optionsSchema>;

/** A store in PostgreSQL, which any number of processes on any number of machines may share. */
export function postgresStore(options: PostgresStoreOptions | string): Store {
  const given = typeof options === "string" ? { url: options } : options;
  const { url, retrySeconds, ...rest } = parseOptions("postgresStore", optionsSchema, given);
  const inUrl = new URLSearchParams(url.split("?")[1]).get("schema") ?? "agl";
  const schema = rest.schema ?? parseOptions("postgresStore: the schema in `url`", schemaName, inUrl);
  return createStore(() => new PostgresStorage({ url, schema, retrySeconds }));
}
