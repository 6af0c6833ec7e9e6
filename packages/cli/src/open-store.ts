import { AglError, type Store } from "@agl/types";

/** The store that `--store` or `--db` names: a server by its URL, or a SQLite file by its path. */
export async function openStore(location: string): Promise<Store> {
  if (/^https?:\/\//i.test(location)) {
    const { httpStore } = await import("@agl/store-http");
    return httpStore({ url: location, token: process.env.AGL_TOKEN || undefined });
  }
  if (location === "memory:" || location === ":memory:") return (await import("@agl/store-memory")).memoryStore();
  const path = location.replace(/^(sqlite|file):(\/\/)?/i, "");
  if (/^[a-z][a-z\d+.-]+:(\/\/|\d+$)|^[\d.]+:\d+$/i.test(path)) {
    const remedy = "Give the path of a SQLite file, or a URL that starts with http:// or https://.";
    throw new AglError(
      "AGL_INVALID_OPTION",
      `There is no store for an address like ${path.split(":")[0]}:…. ${remedy}`,
    );
  }
  return (await import("@agl/store-sqlite")).sqliteStore(path);
}
