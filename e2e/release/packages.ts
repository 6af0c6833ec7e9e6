import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inRepository } from "../support/agl.js";

export const manifestIn = (dir) => JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));

/** The manifest of everything that is released, with its folder. */
export const PACKAGES = ["packages", "plugins"]
  .flatMap((group) => readdirSync(inRepository(group)).map((name) => inRepository(`${group}/${name}`)))
  .filter((dir) => existsSync(join(dir, "package.json")))
  .map((dir) => ({ ...manifestIn(dir), dir }));

/** Every module that can be imported. */
export const ENTRY_POINTS = PACKAGES.flatMap(({ name, dir, exports }) =>
  Object.entries(exports)
    .filter(([, conditions]) => conditions["agl-source"])
    .map(([path, conditions]) => {
      const specifier = name + path.slice(1);
      return { name, dir, specifier, source: join(dir, conditions["agl-source"]), isPublic: path !== "./internal" };
    }),
);
