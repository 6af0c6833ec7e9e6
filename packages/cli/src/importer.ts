import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { createJiti } from "jiti";

/** The default export of a config, in TypeScript or JavaScript. */
export function importConfig(file: string): Promise<unknown> {
  // With no node_modules to cache in, jiti would leave the compiled config, keys and all, in the temporary folder.
  const fsCache = existsSync(join(dirname(file), "node_modules"));
  return createJiti(file, { fsCache, virtualModules: lentModules(file), interopDefault: true }).import(file, {
    default: true,
  });
}

export const canImport = (name: string, from: string) =>
  Boolean(createJiti(from, { fsCache: false }).esmResolve(name, { try: true }));

/** Packages that the config's project lacks and the command has, so that a config works in any folder. */
function lentModules(file: string): Record<string, unknown> {
  const canLend = (id: string) =>
    /^(@agl\/|openai\b|zod\b)/.test(id) && !canImport(id, file) && canImport(id, import.meta.url);
  // Without `__esModule`, jiti's compiled code takes the whole module for its default export.
  const load = async (id: string) => ({ __esModule: true, ...(await import(id)) });
  return new Proxy({}, { has: (_, id) => canLend(String(id)), get: (_, id) => load(String(id)) });
}
