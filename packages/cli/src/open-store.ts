import { existsSync } from "node:fs";
import { AglError, type Store } from "@agl/types";
import { importOptional } from "./optional.js";

/** The store that `--store` or `--db` names: a server or PostgreSQL by its URL, or a SQLite file by its path. */
export async function openStore(location: string, { create = true } = {}): Promise<Store> {
  if (/^https?:\/\//i.test(location)) {
    const { httpStore } = await import("@agl/store-http");
    return httpStore({ url: location, token: process.env.AGL_TOKEN || undefined });
  }
  if (/^postgres(ql)?:\/\//i.test(location)) {
    type Postgres = { postgresStore(url: string): Store };
    return (await importOptional<Postgres>("@agl/store-postgres", "A postgres:// store")).postgresStore(location);
  }
  if (location === "memory:" || location === ":memory:") return (await import("@agl/store-memory")).memoryStore();
  const path = location.replace(/^(sqlite|file):(\/\/)?/i, "");
  if (/^[a-z][a-z\d+.-]+:(\/\/|\d+$)|^[\d.]+:\d+$/i.test(path)) {
    const remedy = "Give the path of a SQLite file, or a URL that starts with http://, https:// or postgres://.";
    throw new AglError(
      "AGL_INVALID_OPTION",
      `There is no store for an address like ${path.split(":")[0]}:…. ${remedy}`,
    );
  }
  if (!create && !existsSync(path))
    throw new AglError("AGL_NOT_FOUND", `There is no store at ${path}. Check the path.`);
  return (await import("@agl/store-sqlite")).sqliteStore(path);
}

/** A URL may hold a password or a token, so only its server is named. */
export const nameOfStore = (location: string) =>
  URL.canParse(location) && new URL(location).host ? `the store on ${new URL(location).host}` : location;
