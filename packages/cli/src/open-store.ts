import { createRequire } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { AglError, type Store } from "@agl/types";

/** The store that `--store` or `--db` names: a server or PostgreSQL by its URL, or a SQLite file by its path. */
export async function openStore(location: string): Promise<Store> {
  if (/^https?:\/\//i.test(location)) {
    const { httpStore } = await import("@agl/store-http");
    return httpStore({ url: location, token: process.env.AGL_TOKEN || undefined });
  }
  if (/^postgres(ql)?:\/\//i.test(location)) return (await importPostgres()).postgresStore(location);
  if (location === "memory:" || location === ":memory:") return (await import("@agl/store-memory")).memoryStore();
  const path = location.replace(/^(sqlite|file):(\/\/)?/i, "");
  if (/^[a-z][a-z\d+.-]+:(\/\/|\d+$)|^[\d.]+:\d+$/i.test(path)) {
    const remedy = "Give the path of a SQLite file, or a URL that starts with http://, https:// or postgres://.";
    throw new AglError(
      "AGL_INVALID_OPTION",
      `There is no store for an address like ${path.split(":")[0]}:…. ${remedy}`,
    );
  }
  return (await import("@agl/store-sqlite")).sqliteStore(path);
}

/** Few users need it, so it is not installed with the command. It comes from their project, or from beside this package. */
async function importPostgres(): Promise<{ postgresStore(url: string): Store }> {
  const name = "@agl/store-postgres";
  let path: string;
  try {
    path = createRequire(import.meta.url).resolve(name, { paths: [resolve(), import.meta.dirname] });
  } catch (cause) {
    throw new AglError("AGL_NOT_FOUND", `A postgres:// store needs ${name}. Run \`npm install ${name}\`.`, { cause });
  }
  return import(pathToFileURL(path).href);
}
