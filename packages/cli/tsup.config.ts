import { defineConfig, type Options } from "tsup";
import shared from "../../tsup.config.js";

export default defineConfig([
  { ...(shared as Options), clean: ["!page/**"] },
  // The dashboard's page, with its libraries inside it so that it works offline.
  {
    entry: ["page/main.tsx"],
    outDir: "dist/page",
    publicDir: "page/public",
    tsconfig: "page/tsconfig.json",
    platform: "browser",
    format: "esm",
    minify: true,
    silent: true,
  },
]);
