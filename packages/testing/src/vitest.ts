import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import type * as Vitest from "vitest";

/** Loaded on use, so that the rest of this package works without vitest. By its path, since it turns away `require`. */
export const loadVitest = (): typeof Vitest =>
  createRequire(import.meta.url)(fileURLToPath(import.meta.resolve("vitest")));
